"""Gives devices to VFIO by address, now and at every boot, or gives them back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...errors import AccelError, about
from ..boot import boot_binding
from . import drivers, loan
from .guards import Guards
from .holders import OpenNodes
from .sysfs import Function, card_of


def _check(function: Function, guards: Guards) -> None:
    if not function.exists():
        raise AccelError("there is no such device", "List the devices with acme.accel.pci_info.")
    # Guards apply to changes: a device that is on vfio already may well be in a guest.
    moves = not all(member.on_vfio for member in function.group_members())
    blockers = guards.blockers(function) if moves else guards.host_blockers(function)
    if function.is_vf:
        blockers.append("it is a virtual function, which acme.accel.virtual_functions makes and binds")
    if blockers:
        raise AccelError("; ".join(blockers), "Nothing was changed. Put that right, or leave the device out.")


def _result(before: dict[str, Any], after: dict[str, Any], stale: bool) -> dict[str, Any]:
    return {"changed": before != after or stale, "functions": list(after), "diff": {"before": before, "after": after}}


def bind(addresses: list[str], check_mode: bool) -> dict[str, Any]:
    guards = Guards()
    # A scrub has these on a host driver for a moment, and brings them back itself.
    lent = {address for address in addresses if loan.is_lent(Function(address))} & boot_binding.read_list().keys()
    addresses = [address for address in addresses if address not in lent]
    for address in addresses:
        with about(address):
            _check(Function(address), guards)

    functions = [member for address in addresses for member in Function(address).group_members()]
    lines = boot_binding.read_list()
    before = {
        each.address: {"driver": each.driver, "at_boot": lines.get(each.address) == boot_binding.line_for(each)}
        for each in functions
    }
    after = {
        each.address: {"driver": each.driver if each.on_vfio else drivers.vfio_module(each), "at_boot": True}
        for each in functions
    }
    result = _result(before, after, stale=not boot_binding.is_current(lines))
    if result["changed"] and not check_mode:
        for function in functions:
            with about(function.address):
                if not function.on_vfio:
                    drivers.move_to_vfio(function)
            lines[function.address] = boot_binding.line_for(function)
        boot_binding.install(lines)
    return result


def retake(function: Function) -> None:
    """libvirt gives a device that it bound itself, before it was ours, back to the host when that guest stops."""
    if not function.on_vfio and boot_binding.read_list().get(function.address, "").startswith(
        boot_binding.card(function)
    ):
        _check(function, Guards())
        for member in function.group_members():
            if not member.on_vfio:
                drivers.move_to_vfio(member)


def release(addresses: list[str], check_clean: Callable[[str], None], check_mode: bool) -> dict[str, Any]:
    """`check_clean` raises for a device that may hold a tenant's data."""
    cards = {card_of(address) for address in addresses}
    members = (member for address in addresses for member in Function(address).group_members())
    functions = list({each.address: each for each in members if card_of(each.address) in cards}.values())
    lines, nodes = boot_binding.read_list(), OpenNodes()
    before = {each.address: {"vfio": each.on_vfio, "at_boot": each.address in lines} for each in functions}
    for function in functions:
        with about(function.address):
            for holder in nodes.vfio_holders(function):
                raise AccelError(f"it is held by {holder}", "Nothing was changed. Stop that first.")
            if any(before[function.address].values()):
                check_clean(function.address)

    after = {address: {"vfio": False, "at_boot": False} for address in before}
    kept = {address: line for address, line in lines.items() if address not in before}
    result = _result(before, after, stale=not boot_binding.is_current(kept))
    if result["changed"] and not check_mode:
        for function in functions:
            with about(function.address):
                if function.on_vfio:
                    drivers.give_back(function)
        boot_binding.install(kept)
    return result
