"""Lends a device to one of the host's drivers, and takes it back for VFIO, even after a crash."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import AccelError
from ...waiting import wait_for
from ..devices import nvidia_driver
from . import drivers
from .holders import OpenNodes
from .sysfs import Function

# A file for each function that is out. A reboot ends every loan, and empties this too.
LENT = Path("/run/acme-accel/lent")
TIME_TO_LET_GO = 60


def is_lent(function: Function) -> bool:
    return (LENT / function.address).exists()


def take_back(function: Function, patience: float = 0) -> None:
    if is_lent(function):
        # NVIDIA's driver blocks an unbind, beyond the reach of any signal, for as long as the card has a user.
        if not wait_for(lambda: not nvidia_driver.users(function), patience):
            users = ", ".join(nvidia_driver.users(function))
            raise AccelError(f"it stays on NVIDIA's driver, because it is held by {users}", "Keep that off the GPUs.")
        if not function.on_vfio:
            drivers.move_to_vfio(function)
        (LENT / function.address).unlink()


def _confine(function: Function) -> None:
    """With iommu=pt, a card that a tenant has left something in could write anywhere once a host driver has it."""
    if function.attribute("iommu_group/type") == "identity":
        drivers.unbind(function)
        with suppress(OSError):
            (function.path / "iommu_group/type").write_text("DMA")
        if function.attribute("iommu_group/type") == "identity":
            raise AccelError("on a host driver it could write to all of the host's memory", "Boot without iommu=pt.")


@contextmanager
def lent_to(function: Function, module: str) -> Iterator[None]:
    # Unbinding would pull the device out of a guest.
    for holder in OpenNodes().vfio_holders(function):
        raise AccelError(f"it is held by {holder}", "Stop that first.")
    LENT.parent.mkdir(mode=0o700, exist_ok=True)
    LENT.mkdir(exist_ok=True)
    (LENT / function.address).touch()
    try:
        _confine(function)
        drivers.move_to(function, module)
        yield
    finally:
        take_back(function, TIME_TO_LET_GO)
