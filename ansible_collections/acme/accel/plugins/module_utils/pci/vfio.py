"""A device opened through VFIO, which works under kernel lockdown and refuses while a guest has it."""

from __future__ import annotations

import errno
import fcntl
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ..errors import AccelError
from .sysfs import Function

# From linux/vfio.h, where each request is _IO(';', 100 + n).
_SET_IOMMU, _SET_CONTAINER, _GET_DEVICE_FD, _GET_REGION_INFO, _RESET = (0x3B64 + n for n in (2, 4, 6, 8, 11))
_TYPE1V2_IOMMU = 3
_REGION_INFO = struct.Struct("=IIIIQQ")
_ROM_REGION, _CONFIG_REGION = 6, 7
_COMMAND_REGISTER, _MEMORY_DECODING = 4, 2


class BusyError(AccelError):
    """The device cannot be opened now. That says nothing against it."""


@dataclass(frozen=True)
class Region:
    size: int
    offset: int


class Device:
    def __init__(self, function: Function, descriptor: int) -> None:
        self.function = function
        self._descriptor = descriptor

    def region(self, index: int) -> Region:
        info = bytearray(_REGION_INFO.pack(_REGION_INFO.size, 0, index, 0, 0, 0))
        fcntl.ioctl(self._descriptor, _GET_REGION_INFO, info)
        return Region(*_REGION_INFO.unpack(info)[4:])

    def map(self, region: Region, start: int, length: int) -> mmap.mmap:
        return mmap.mmap(self._descriptor, length, offset=region.offset + start)

    def reset(self) -> None:
        fcntl.ioctl(self._descriptor, _RESET)

    def enable_memory(self) -> None:
        register = self.region(_CONFIG_REGION).offset + _COMMAND_REGISTER
        low_byte = os.pread(self._descriptor, 1, register)[0]
        os.pwrite(self._descriptor, bytes([low_byte | _MEMORY_DECODING]), register)

    def read_rom(self) -> bytes:
        self.enable_memory()
        region = self.region(_ROM_REGION)
        return os.pread(self._descriptor, region.size, region.offset) if region.size else b""


@contextmanager
def open_device(function: Function) -> Iterator[Device]:
    if not function.on_vfio:
        raise BusyError(f"it is on {function.driver or 'no driver'}, not on vfio-pci", "Run acme.accel.passthrough.")
    with ExitStack() as stack:

        def closed_later(descriptor: int) -> int:
            stack.callback(os.close, descriptor)
            return descriptor

        container = closed_later(os.open("/dev/vfio/vfio", os.O_RDWR))
        try:
            group = closed_later(os.open(f"/dev/vfio/{function.iommu_group}", os.O_RDWR))
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            raise BusyError("another process has it open", "Wait for that to end.") from error
        fcntl.ioctl(group, _SET_CONTAINER, struct.pack("i", container))
        fcntl.ioctl(container, _SET_IOMMU, _TYPE1V2_IOMMU)
        yield Device(
            function, closed_later(fcntl.ioctl(group, _GET_DEVICE_FD, bytearray(f"{function.address}\0", "ascii")))
        )
