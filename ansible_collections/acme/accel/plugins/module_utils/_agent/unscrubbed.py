"""Shared devices. Nova pools their parts and cannot gate them, so they are only put on record."""

from __future__ import annotations

from .._host.devices import vgpu
from .._host.pci.sysfs import Function
from ..errors import AccelError
from ..files import write_durably
from . import host

REASON = "not scrubbed by acme.accel: its virtual functions or vGPUs are left to its vendor"


def addresses() -> set[str]:
    return {path.name for path in host.UNSCRUBBED.glob("[!.]*")}


def record(wanted: list[str], check_mode: bool) -> list[str]:
    """Return those that are new."""
    for address in wanted:
        function = Function(address)
        if not (function.is_vf or function.number("sriov_totalvfs") or vgpu.offered_types(function)):
            raise AccelError(f"{address} is not shared, so it cannot be left to its vendor", "Give it a scrub method.")
        if address in host.managed_addresses():
            raise AccelError(f"{address} is enrolled as a whole device", "Decommission it first.")
    new = sorted(set(wanted) - addresses())
    for address in [] if check_mode else new:
        write_durably(host.UNSCRUBBED / address, "")
    return new
