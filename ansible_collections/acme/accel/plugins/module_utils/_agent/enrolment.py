"""Puts a device in the ledger, with the steps and the firmware that it is held to from then on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._host.libvirt import guests
from .._host.pci.holders import OpenNodes
from .._host.pci.sysfs import Function
from ..cloud.placement import CYBORGS_UNDER, provider_name
from ..device_kinds import kind_of
from ..errors import AccelError
from . import firmware, host, scrubbing, steps
from .states import ASSIGNED, CYBORG, DIRTY, LIBVIRT, NOVA, QUARANTINED, Entry, Step


class TenantError(AccelError):
    """A tenant has the device."""


@dataclass(frozen=True)
class Request:
    """What is None or empty keeps its enrolled value, or takes the default."""

    address: str
    owner: str | None = None
    hypervisor: str | None = None
    steps: Sequence[Step] = ()
    check_firmware: bool | None = None
    versions: Sequence[str] = ()
    may_erase: bool = False


@dataclass(frozen=True)
class Neighbours:
    entries: Mapping[str, Entry]
    addresses: set[str]
    """Of those, and of the devices that are being enrolled."""


def _provider(owner: str, request: Request, old: Entry | None) -> str | None:
    if owner == LIBVIRT:
        return None
    if request.hypervisor and owner == CYBORG:
        return CYBORGS_UNDER + request.hypervisor
    if request.hypervisor:
        return provider_name(request.hypervisor, request.address)
    if old and old.owner == owner:
        return old.provider
    raise AccelError("its provider cannot be named", "Give `hypervisor`, or `owner: libvirt`.")


def _settings(request: Request, old: Entry | None) -> Entry:
    function = Function(request.address)
    owner = request.owner or (old.owner if old else NOVA)
    provider = _provider(owner, request, old)
    check_firmware = request.check_firmware
    if check_firmware is None:
        check_firmware = old.check_firmware if old else True
    if old is None:
        old = Entry(request.address, function.identity, owner, None, [], check_firmware, {})
    return old._replace(
        owner=owner,
        provider=provider,
        steps=list(request.steps or old.steps),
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


def _with_its_tenant(entry: Entry) -> Entry | None:
    holders = OpenNodes().vfio_holders(Function(entry.address))
    if holders:
        return entry.given_to(holders[0].domain, f"found in {holders[0]}", host.boot_id())
    if not entry.ends_with_its_domain:
        users = [guest.uuid for guest in guests.list_guests() if entry.address in guest.addresses]
        if len(users) > 1:
            raise AccelError(f"domains {' and '.join(users)} are defined with it", "Undefine the one that is stale.")
        if users:
            return entry.given_to(users[0], f"found in guest {users[0]}", host.boot_id())
    return None


def _surveyed(entry: Entry, check_mode: bool) -> Entry:
    if check_mode:
        # Opening a device resets it, so this goes by whether there is anything to read.
        has_rom = (Function(entry.address).path / "rom").exists()
        has_evidence = has_rom or any(steps.method_of(step).GIVES_EVIDENCE for step in entry.steps)
    else:
        entry = scrubbing.survey(entry)
        has_evidence = bool(entry.baseline)
    if entry.check_firmware and not has_evidence:
        raise AccelError(
            "it gives no evidence of its firmware, so a tenant's change to that would go unseen",
            "To accept that, declare `firmware: unchecked`.",
        )
    return entry


def _prepared(entry: Entry, others: set[str]) -> Entry:
    function = Function(entry.address)
    _check_fit(function, others)
    is_drive = kind_of(function.vendor_id, function.device_id, function.pci_class) == "nvme"
    return entry._replace(identity=function.identity, steps=steps.choose(function, entry.steps), is_drive=is_drive)


def _serial(entry: Entry) -> str | None:
    return entry.serial or (entry.identity if " " in entry.identity else None)


def _check_past(entry: Entry, others: Mapping[str, Entry]) -> None:
    """A baseline belongs to the card, so a move to another slot does not make its firmware trusted."""
    for other in others.values():
        if _serial(entry) and _serial(other) == _serial(entry) and other.address != entry.address:
            if other.is_drive and other.state == ASSIGNED:
                raise AccelError(f"it has moved from {other.address}, with a tenant's data", "Put it back.")
            if entry.check_firmware and other.check_firmware and other.baseline != entry.baseline:
                raise AccelError(
                    f"it has moved from {other.address}, and {firmware.changes(other.baseline, entry.baseline)}",
                    "Check its firmware, then rebaseline it.",
                )


def _new(entry: Entry, request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    """A device that a guest already has stays that guest's, and is not opened."""
    entry = _prepared(entry, neighbours.addresses)
    entry = entry._replace(needs_consent=entry.is_drive and not request.may_erase)
    return _with_its_tenant(entry) or _surveyed(entry, check_mode)


def enrol(request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    old = neighbours.entries.get(request.address)
    if old is None and request.address in host.managed_addresses():
        raise AccelError(
            "it was enrolled, but the ledger has lost it, and its firmware baseline too",
            "Check its firmware, then use acme.accel.scrub with state=rebaselined.",
        )
    wanted = _settings(request, old)
    if old is None:
        new = _new(wanted, request, neighbours, check_mode)
        if new.state != ASSIGNED and not check_mode:
            _check_past(new, neighbours.entries)
        return new
    same_steps = steps.without_time_limits(wanted.steps) == steps.without_time_limits(old.steps)
    if not same_steps or wanted._replace(steps=old.steps) != old:
        raise AccelError(
            "its owner, provider, steps or firmware check differ from those fixed at enrolment",
            "If you mean that, use acme.accel.scrub with state=rebaselined and the new values.",
        )
    return wanted._replace(needs_consent=old.needs_consent and not request.may_erase)


def rebaseline(request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    old = neighbours.entries.get(request.address)
    if old and old.state == ASSIGNED:
        raise TenantError("a tenant has it, and may have changed its firmware", "Wait until the tenant has gone.")
    wanted = _settings(request, old)
    if old is None:
        new = _new(wanted, request, neighbours, check_mode)
    else:
        new = _prepared(wanted, neighbours.addresses)
        taken = _with_its_tenant(new)
        if taken:
            raise TenantError(f"it was {taken.reason}", "Wait until that guest has gone.")
        new = _surveyed(new, check_mode)
        # Consent was for the drive that was here then.
        has_consent = not old.needs_consent and (old.identity, old.serial) == (new.identity, new.serial)
        new = new._replace(needs_consent=new.is_drive and not (has_consent or request.may_erase))
    if new.state != ASSIGNED and not check_mode:
        firmware.require_version(new.baseline, list(request.versions))
    if old is None:
        return new
    may_differ = check_mode and not firmware.has_version(old.baseline, list(request.versions))
    if new._replace(serial=_serial(new)) == old._replace(serial=_serial(old)) and old.state != QUARANTINED:
        return old.becomes(DIRTY, "rebaselined") if may_differ else old
    return new.becomes(DIRTY, "rebaselined", attempts=0)
