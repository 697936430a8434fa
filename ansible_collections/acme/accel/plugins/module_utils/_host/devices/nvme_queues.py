"""The least of an NVMe driver, over VFIO: one command at a time, polled.

The drive stays on vfio-pci, so the host's kernel, udev, LVM and md never see a tenant's volumes.
"""

from __future__ import annotations

import mmap
import struct
import time
from dataclasses import dataclass

from ...errors import AccelError
from ...waiting import wait_for
from ..pci.vfio import Device

PAGE = 4096
# Registers and layouts are those of the NVM Express Base Specification and its PCIe transport.
_CAP, _INTMS, _CC, _CSTS, _AQA, _ASQ, _ACQ, _DOORBELLS = 0x00, 0x0C, 0x14, 0x1C, 0x24, 0x28, 0x30, 0x1000
_ENABLED = 1 | 6 << 16 | 4 << 20
_READY, _FATAL = 1, 2
_SUBMISSION, _COMPLETION = struct.Struct("<BBHI8xQQQ6I"), struct.Struct("<I10xH")
_CREATE_SUBMISSION_QUEUE, _CREATE_COMPLETION_QUEUE, _SET_FEATURES, _NUMBER_OF_QUEUES = 0x01, 0x05, 0x09, 0x07
_DEPTH = 32
# Clear of the addresses that x86 and arm64 keep for interrupts.
_DMA_ADDRESS = 0x1000_0000
_DATA, _METADATA, _SIZE = 4 * PAGE, 6 * PAGE, 7 * PAGE


@dataclass
class _Queue:
    number: int
    position: int = 0
    phase: int = 1

    @property
    def submissions(self) -> int:
        return 2 * self.number * PAGE

    @property
    def completions(self) -> int:
        return self.submissions + PAGE


@dataclass(frozen=True)
class Answer:
    status: int
    result: int
    data: bytes


class Controller:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._registers = device.region(0)
        self._memory = mmap.mmap(-1, _SIZE)
        self._admin, self._io = _Queue(0), _Queue(1)
        self._has_io_queue = False
        device.enable_memory()
        self._stride = 4 << (self._read(_CAP + 4) & 0xF)
        # Stopped before it may reach memory, in case its reset left it running.
        self._configure(0)
        device.share(self._memory, _DMA_ADDRESS)
        self._write(_AQA, (_DEPTH - 1) * 0x10001)
        for register, offset in ((_ASQ, self._admin.submissions), (_ACQ, self._admin.completions)):
            self._write(register, _DMA_ADDRESS + offset)
            self._write(register + 4, 0)
        self._configure(_ENABLED)
        self._write(_INTMS, 0xFFFF_FFFF)

    def _read(self, register: int) -> int:
        return self._device.read_register(self._registers, register)

    def _write(self, register: int, value: int) -> None:
        self._device.write_register(self._registers, register, value)

    def _configure(self, value: int) -> None:
        self._write(_CC, value)
        limit = ((self._read(_CAP) >> 24) + 1) / 2
        if not wait_for(lambda: self._read(_CSTS) & _READY == value & _READY, limit):
            raise AccelError(f"its controller did not {'start' if value else 'stop'}", "Have the drive checked.")

    def _await(self, queue: _Queue) -> tuple[int, int]:
        at, begun = queue.completions + queue.position * _COMPLETION.size, time.monotonic()
        while self._memory[at + 14] & 1 != queue.phase:
            waited = time.monotonic() - begun
            if waited > 0.001:
                if self._read(_CSTS) & _FATAL:
                    raise AccelError("its controller has failed", "Have the drive checked.")
                time.sleep(min(waited / 4, 0.2))
        # A register's read comes after all that the drive wrote before it, on any processor.
        self._read(_CSTS)
        result, status = _COMPLETION.unpack_from(self._memory, at)
        return status >> 1 & 0x7FF, result

    def _submit(self, queue: _Queue, opcode: int, namespace: int, dwords: tuple[int, ...], offset: int) -> Answer:
        buffers = (_DMA_ADDRESS + each for each in (_METADATA, offset, offset + PAGE))
        fields = (opcode, 0, queue.position, namespace, *buffers, *(*dwords, 0, 0, 0, 0, 0, 0)[:6])
        _SUBMISSION.pack_into(self._memory, queue.submissions + queue.position * _SUBMISSION.size, *fields)
        doorbell, following = _DOORBELLS + 2 * queue.number * self._stride, (queue.position + 1) % _DEPTH
        self._write(doorbell, following)
        status, result = self._await(queue)
        self._write(doorbell + self._stride, following)
        queue.position, queue.phase = following, queue.phase ^ (following == 0)
        return Answer(status, result, self._memory[_DATA:_METADATA])

    def _exchange(self, queue: _Queue, opcode: int, namespace: int, dwords: tuple[int, ...], data: bytes) -> Answer:
        # Whole, so that a drive that sends nothing does not seem to have sent the last command's data.
        self._memory[_DATA:_METADATA] = data.ljust(_METADATA - _DATA, b"\0")
        return self._submit(queue, opcode, namespace, dwords, _DATA)

    def admin(self, opcode: int, namespace: int, *dwords: int, data: bytes = b"") -> Answer:
        """`dwords` start at command dword 10."""
        return self._exchange(self._admin, opcode, namespace, dwords, data)

    def io(self, opcode: int, namespace: int, *dwords: int, data: bytes = b"") -> Answer:
        if not self._has_io_queue:
            self._create_io_queue()
        return self._exchange(self._io, opcode, namespace, dwords, data)

    def _create_io_queue(self) -> None:
        self.admin(_SET_FEATURES, 0, _NUMBER_OF_QUEUES)
        shape, contiguous = (_DEPTH - 1) << 16 | self._io.number, 1
        for opcode, flags, offset in (
            (_CREATE_COMPLETION_QUEUE, contiguous, self._io.completions),
            (_CREATE_SUBMISSION_QUEUE, contiguous | self._io.number << 16, self._io.submissions),
        ):
            if self._submit(self._admin, opcode, 0, (shape, flags), offset).status:
                raise AccelError("its controller made no queue", "Have the drive checked.")
        self._has_io_queue = True
