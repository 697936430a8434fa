"""Puts a device in the ledger, with the steps and the firmware that it is held to from then on."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..cloud.placement import provider_name
from ..errors import AccelError
from ..pci import guests, vfio
from ..pci.holders import OpenNodes
from ..pci.sysfs import Function
from . import firmware, host
from .lifecycle import ASSIGNED, DIRTY, NOVA, QUARANTINED, Entry
from .methods import choose_steps


@dataclass(frozen=True)
class Request:
    """What is None or empty keeps its enrolled value, or takes the default."""

    address: str
    owner: str | None
    hypervisor: str | None
    steps: list[str]
    check_firmware: bool | None


def _settings(request: Request, old: Entry | None) -> Entry:
    function = Function(request.address)
    owner = request.owner or (old.owner if old else NOVA)
    provider = provider_name(request.hypervisor, request.address) if request.hypervisor else old and old.provider
    if owner == NOVA and not provider:
        raise AccelError("its provider cannot be named", "Give `hypervisor`, or `owner: libvirt`.")
    check_firmware = request.check_firmware
    if check_firmware is None:
        check_firmware = old.check_firmware if old else True
    steps = request.steps or (old.steps if old else [])
    if old is None:
        old = Entry(request.address, function.identity, owner, None, [], check_firmware, {})
    return replace(
        old,
        owner=owner,
        provider=(provider or None) if owner == NOVA else None,
        steps=steps,
        check_firmware=check_firmware,
    )


def _check_fit(function: Function, others: set[str]) -> None:
    if not function.exists():
        raise AccelError("there is no such device", "List the devices with acme.accel.pci_info.")
    if function.is_vf:
        raise AccelError("it is a virtual function, which cannot be gated", "Leave it out.")
    if not (function.path / "reset").exists():
        raise AccelError("it cannot be reset, so what a tenant left running would go on", "Leave it out.")
    for member in function.group_members():
        if member.address in others - {function.address}:
            raise AccelError(f"it shares its IOMMU group with {member.address}", "Declare only one of the two.")


def _with_tenant_or_baseline(entry: Entry, check_mode: bool) -> Entry:
    """A device that a guest already has stays that guest's, and is not opened."""
    function = Function(entry.address)
    holders = OpenNodes().vfio_holders(function)
    if holders:
        return entry.given_to(holders[0].domain, f"found in {holders[0]}", host.boot_id())
    if entry.owner == NOVA:
        users = [guest.uuid for guest in guests.list_guests() if entry.address in guest.addresses]
        if len(users) > 1:
            raise AccelError(f"domains {' and '.join(users)} are defined with it", "Undefine the one that is stale.")
        if users:
            return entry.given_to(users[0], f"found in guest {users[0]}", host.boot_id())
    # Opening a device resets it, so check mode goes by whether there is a ROM at all.
    if not entry.check_firmware or (check_mode and (function.path / "rom").exists()):
        return entry
    baseline = {}
    if not check_mode:
        with vfio.open_device(function) as device:
            baseline = firmware.read_evidence(device)
    if not baseline:
        raise AccelError(
            "it gives no evidence of its firmware, so a tenant's change to that would go unseen",
            "To accept that, declare `firmware: unchecked`.",
        )
    return replace(entry, baseline=baseline)


def _afresh(entry: Entry, others: set[str], check_mode: bool) -> Entry:
    function = Function(entry.address)
    _check_fit(function, others)
    entry = replace(entry, identity=function.identity, steps=choose_steps(function, entry.steps), baseline={})
    return _with_tenant_or_baseline(entry, check_mode)


def enrol(request: Request, old: Entry | None, others: set[str], check_mode: bool) -> Entry:
    if old is None and request.address in host.managed_addresses():
        raise AccelError(
            "it was enrolled, but the ledger has lost it, and its firmware baseline too",
            "Check its firmware, then use acme.accel.scrub with state=rebaselined.",
        )
    wanted = _settings(request, old)
    if old is None:
        return _afresh(wanted, others, check_mode)
    if wanted != old:
        raise AccelError(
            "its owner, provider, steps or firmware check differ from those fixed at enrolment",
            "If you mean that, use acme.accel.scrub with state=rebaselined and the new values.",
        )
    return old


def rebaseline(request: Request, old: Entry | None, others: set[str], check_mode: bool) -> Entry:
    if old and old.state == ASSIGNED:
        raise AccelError("a tenant has it, and may have changed its firmware", "Wait until the tenant has gone.")
    new = _afresh(_settings(request, old), others, check_mode)
    if old is None or new.state == ASSIGNED:
        if old:
            raise AccelError(f"it was {new.reason}", "Wait until that guest has gone.")
        return new
    if new == old and old.state != QUARANTINED:
        return old
    return new.becomes(DIRTY, "rebaselined", attempts=0)
