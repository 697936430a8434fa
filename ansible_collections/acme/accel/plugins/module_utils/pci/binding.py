"""Gives devices to vfio-pci by address, now and at every boot."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .. import commands
from ..errors import AccelError, about
from ..files import write_durably
from . import sysfs
from .guards import Guards
from .sysfs import VFIO_DRIVER, Function, read_text

RULES = Path("/etc/udev/rules.d")


def _rule_path(function: Function) -> Path:
    # Before 80-drivers.rules, which loads the host's driver.
    return RULES / f"10-acme-accel-{function.address}.rules"


def _rule(function: Function) -> str:
    """With the ids, so that another device that comes to have this address is left alone."""
    return (
        "# Written by acme.accel.vfio_binding.\n"
        f'ACTION=="add", SUBSYSTEM=="pci", KERNEL=="{function.address}", ATTR{{vendor}}=="0x{function.vendor_id}",'
        f' ATTR{{device}}=="0x{function.device_id}", ATTR{{driver_override}}="{VFIO_DRIVER}",'
        f' RUN{{builtin}}+="kmod load {VFIO_DRIVER}",'
        " RUN+=\"/bin/sh -c 'echo %k > /sys/bus/pci/drivers_probe'\""
    )


def _describe(function: Function) -> dict[str, Any]:
    return {"driver": function.driver, "at_boot": read_text(_rule_path(function)) == _rule(function)}


def _check(function: Function, guards: Guards) -> None:
    if not function.exists():
        raise AccelError("there is no such device", "List the devices with acme.accel.pci_info.")
    # Guards apply to changes: a device that is on vfio already may well be in a guest.
    moves = not all(member.on_vfio for member in function.group_members())
    blockers = guards.blockers(function) if moves else guards.host_blockers(function)
    if blockers:
        raise AccelError("; ".join(blockers), "Nothing was changed. Put that right, or leave the device out.")


def _move_to_vfio(function: Function) -> None:
    # Not new_id, which would take every card of the same model.
    (function.path / "driver_override").write_text(VFIO_DRIVER)
    if function.driver:
        (function.path / "driver/unbind").write_text(function.address)
    (sysfs.SYS / "bus/pci/drivers_probe").write_text(function.address)
    # The probe reports success even when nothing has bound.
    if not function.on_vfio:
        raise AccelError(f"{VFIO_DRIVER} did not take it", "See the kernel's log.", changed=True)


def bind(addresses: list[str], check_mode: bool) -> dict[str, Any]:
    guards = Guards()
    for address in addresses:
        with about(address):
            _check(Function(address), guards)

    functions = {member.address: member for address in addresses for member in Function(address).group_members()}
    before = {address: _describe(function) for address, function in functions.items()}
    after = {
        address: {"driver": function.driver if function.on_vfio else VFIO_DRIVER, "at_boot": True}
        for address, function in functions.items()
    }
    if before != after and not check_mode:
        commands.output("modprobe", VFIO_DRIVER)
        for address, function in functions.items():
            with about(address):
                if not function.on_vfio:
                    _move_to_vfio(function)
                write_durably(_rule_path(function), _rule(function) + "\n")
    return {"changed": before != after, "bound": list(functions), "diff": {"before": before, "after": after}}
