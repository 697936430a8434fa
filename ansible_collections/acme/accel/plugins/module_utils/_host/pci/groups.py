"""The two things that keep a device where it is: its VFIO group, and its driver override."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from pathlib import Path

from ...errors import AccelError
from .sysfs import Function

NODES = Path("/dev/vfio")
_PINNED, _LOOSE = 0o444, 0o644


class BusyError(AccelError):
    """The device cannot be opened now. That says nothing against it."""


def _open_node(group: int | None) -> int:
    return os.open(NODES / str(group), os.O_RDWR)


def open_group(function: Function) -> int:
    """By itself this resets and enables nothing."""
    if not function.on_vfio:
        raise BusyError(f"it is on {function.driver or 'no driver'}, not on vfio-pci", "Run acme.accel.passthrough.")
    try:
        return _open_node(function.iommu_group)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        raise BusyError("another process has it open", "Wait for that to end.") from error


def is_busy(function: Function) -> bool:
    try:
        os.close(_open_node(function.iommu_group))
    except OSError as error:
        return error.errno == errno.EBUSY
    return False


def is_current(group: int, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), (NODES / str(group)).stat())
    return False


def _is_pinned(override: Path) -> bool:
    return override.exists() and not override.stat().st_mode & 0o222


def set_override(function: Function, driver: str) -> None:
    """A device that is pinned stays so."""
    override = function.path / "driver_override"
    is_pinned = _is_pinned(override)
    if is_pinned:
        override.chmod(_LOOSE)
    override.write_text(f"{driver}\n")
    if is_pinned:
        override.chmod(_PINNED)


def pin(function: Function, pinned: bool = True) -> None:
    """sysfs refuses even root a write to a file with no write bit, so libvirt cannot give the device to the host."""
    override = function.path / "driver_override"
    if pinned and function.on_vfio and not _is_pinned(override):
        override.write_text(f"{function.driver}\n")
        override.chmod(_PINNED)
    elif not pinned and _is_pinned(override):
        override.chmod(_LOOSE)
