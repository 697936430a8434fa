"""A device opened through VFIO, which works under kernel lockdown and refuses while a guest has it."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from .sysfs import Function

# From linux/vfio.h, where each request is _IO(';', 100 + n).
_SET_IOMMU, _SET_CONTAINER, _GET_DEVICE_FD, _GET_REGION_INFO, _RESET = (0x3B64 + n for n in (2, 4, 6, 8, 11))
_UNSET_CONTAINER, _MAP_DMA, _READ_AND_WRITE = 0x3B64 + 5, 0x3B64 + 13, 3
_TYPE1V2_IOMMU = 3
_DMA_MAP = struct.Struct("=IIQQQ")
_REGION_INFO = struct.Struct("=IIIIQQ")
_ROM_REGION, _CONFIG_REGION = 6, 7
_COMMAND_REGISTER, _MEMORY_DECODING, _BUS_MASTER = 4, 2, 4


@dataclass(frozen=True)
class Region:
    size: int
    offset: int


class Device:
    def __init__(self, function: Function, descriptor: int, container: int) -> None:
        self.function = function
        self._container = container
        self._descriptor = descriptor

    def region(self, index: int) -> Region:
        info = bytearray(_REGION_INFO.pack(_REGION_INFO.size, 0, index, 0, 0, 0))
        fcntl.ioctl(self._descriptor, _GET_REGION_INFO, info)
        return Region(*_REGION_INFO.unpack(info)[4:])

    def map(self, region: Region, start: int, length: int) -> mmap.mmap:
        return mmap.mmap(self._descriptor, length, offset=region.offset + start)

    def reset(self) -> None:
        fcntl.ioctl(self._descriptor, _RESET)

    def _allow(self, bit: int) -> None:
        register = self.region(_CONFIG_REGION).offset + _COMMAND_REGISTER
        low_byte = os.pread(self._descriptor, 1, register)[0]
        os.pwrite(self._descriptor, bytes([low_byte | bit]), register)

    def enable_memory(self) -> None:
        self._allow(_MEMORY_DECODING)

    def share(self, memory: mmap.mmap, address: int) -> None:
        """Let the device reach this memory, and no other, at `address`, until it is closed."""
        ours = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        size = -(-len(memory) // mmap.PAGESIZE) * mmap.PAGESIZE
        fcntl.ioctl(self._container, _MAP_DMA, _DMA_MAP.pack(_DMA_MAP.size, _READ_AND_WRITE, ours, address, size))
        self._allow(_BUS_MASTER)

    def read_register(self, region: Region, offset: int) -> int:
        return int.from_bytes(os.pread(self._descriptor, 4, region.offset + offset), "little")

    def write_register(self, region: Region, offset: int, value: int) -> None:
        os.pwrite(self._descriptor, value.to_bytes(4, "little"), region.offset + offset)

    def read_rom(self) -> bytes:
        self.enable_memory()
        region = self.region(_ROM_REGION)
        return os.pread(self._descriptor, region.size, region.offset) if region.size else b""


@contextmanager
def open_device(function: Function, group: int) -> Iterator[Device]:
    """`group` stays open afterwards, and may be shared with other processes."""

    def detach() -> None:
        with suppress(OSError):
            fcntl.ioctl(group, _UNSET_CONTAINER)

    with ExitStack() as stack:
        container = os.open("/dev/vfio/vfio", os.O_RDWR)
        stack.callback(os.close, container)
        # A process that died has left the group in its own container.
        detach()
        fcntl.ioctl(group, _SET_CONTAINER, struct.pack("i", container))
        stack.callback(detach)
        fcntl.ioctl(container, _SET_IOMMU, _TYPE1V2_IOMMU)
        descriptor = fcntl.ioctl(group, _GET_DEVICE_FD, bytearray(f"{function.address}\0", "ascii"))
        stack.callback(os.close, descriptor)
        yield Device(function, descriptor, container)
