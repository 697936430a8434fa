"""Puts a device in the ledger, with the steps and the firmware that it is held to from then on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from .._core.owners import NOVA
from .._host.libvirt import guests
from .._host.pci.sysfs import Function, card_of
from ..device_kinds import kind_of
from ..errors import AccelError
from . import departures, firmware, host, ledger, scrubbing, steps
from .decision import decide, operators
from .decision.operators import TenantError
from .observation import functions_of, holders_of, observe
from .owners import OWNERS, owner_of
from .states import ASSIGNED, UNREAD, USED, VOUCHED, Entry, Step

_CORRECT_IT = "Nothing was changed. Update its firmware, or correct the version."


@dataclass(frozen=True)
class Request:
    """What is None or empty keeps its enrolled value, or takes the default."""

    address: str
    owner: str | None = None
    hypervisor: str | None = None
    steps: Sequence[Step] = ()
    check_firmware: bool | None = None
    allowed_versions: Sequence[str] | None = None
    grace: int | None = None
    versions: Sequence[str] = ()
    """Those that a rebaseline accepts."""
    may_erase: bool = False
    was_used: bool = False
    """The controller knows, or cannot rule out, that this host has had it enrolled before."""
    reason: str | None = None
    by: str = "root"


@dataclass(frozen=True)
class Neighbours:
    entries: Mapping[str, Entry]
    addresses: set[str]
    """Of those, and of the devices that are being enrolled."""
    in_hand: set[str]
    """Those whose work lock is held, so that they may be opened."""


def _provider(owner: str, request: Request, old: Entry | None) -> str | None:
    if request.hypervisor or not OWNERS[owner].in_placement:
        return OWNERS[owner].provider_for(request.hypervisor or "", request.address)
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
        versions=old.versions if request.allowed_versions is None else list(request.allowed_versions),
        grace=old.grace if request.grace is None else request.grace,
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


def _with_its_tenant(entry: Entry, others: set[str]) -> Entry | None:
    holders = holders_of(entry.address, others)
    if holders:
        return entry.given_to(holders[0].domain, f"found in {holders[0]}", host.boot_id())
    if not owner_of(entry).ends_with_its_domain(entry):
        functions = {each.address for each in functions_of(entry.address, others)}
        users = [guest.uuid for guest in guests.list_guests() if functions & guest.addresses]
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
        if has_evidence:
            firmware.require_version(entry.baseline, entry.versions, _CORRECT_IT)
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


def _check_earlier_slots(entry: Entry, entries: Mapping[str, Entry]) -> None:
    """A baseline belongs to the card, so a move to another slot does not make its firmware trusted."""
    others = [each for address, each in entries.items() if card_of(address) != card_of(entry.address)]
    serial = departures.serial_of(entry)
    for other in (*map(departures.record_of, others), *departures.recorded()):
        if serial and other["serial"] == serial:
            if entry.is_drive and other["state"] == ASSIGNED and "time" not in other:
                raise AccelError(f"it has moved from {other['address']}, with a tenant's data", "Put it back.")
            if entry.check_firmware and other["baseline"] and other["baseline"] != entry.baseline:
                raise AccelError(
                    f"it has moved from {other['address']}, and {firmware.changes(other['baseline'], entry.baseline)}",
                    "Check its firmware, then rebaseline it with the version that you accept.",
                )


def _new(entry: Entry, request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    """A device that a guest already has stays that guest's, and is not opened."""
    entry = _prepared(entry, neighbours.addresses)
    entry = entry._replace(needs_consent=entry.is_drive and not request.may_erase)
    taken = _with_its_tenant(entry, neighbours.addresses)
    if taken:
        return taken
    entry = _surveyed(entry, check_mode)._replace(past=UNREAD)
    if not (check_mode or request.versions):
        _check_earlier_slots(entry, neighbours.entries)
    return entry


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
        # A ledger that has decommissioned it knows that it left clean.
        was_used = new.past and request.was_used and new.address not in ledger.read_retired()
        return new._replace(past=USED) if was_used else new
    same_steps = steps.without_time_limits(wanted.steps) == steps.without_time_limits(old.steps)
    if not same_steps or wanted._replace(steps=old.steps, versions=old.versions, grace=old.grace) != old:
        raise AccelError(
            "its owner, provider, steps or firmware check differ from those fixed at enrolment",
            "If you mean that, use acme.accel.scrub with state=rebaselined and the new values.",
        )
    if old.baseline and wanted.versions != old.versions:
        firmware.require_version(old.baseline, wanted.versions, "Allow that too, or update and rebaseline it.")
    return wanted._replace(needs_consent=old.needs_consent and not request.may_erase)


def _resurveyed(old: Entry, request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    if old.state == ASSIGNED or old.address not in neighbours.in_hand:
        raise TenantError("a tenant has it, and may have changed its firmware", "Wait until the tenant has gone.")
    new = _prepared(_settings(request, old), neighbours.addresses)
    taken = _with_its_tenant(new, neighbours.addresses)
    if taken:
        raise TenantError(f"it was {taken.reason}", "Wait until that guest has gone.")
    new = _surveyed(new, check_mode)
    # Consent was for the drive that was here then.
    has_consent = not old.needs_consent and (old.identity, old.serial) == (new.identity, new.serial)
    return new._replace(needs_consent=new.is_drive and not (has_consent or request.may_erase), past=UNREAD)


def rebaseline(request: Request, neighbours: Neighbours, check_mode: bool) -> Entry:
    old = neighbours.entries.get(request.address)
    if old is None:
        new = _new(_settings(request, None), request, neighbours, check_mode)
    else:
        new = _resurveyed(old, request, neighbours, check_mode)
    if new.state != ASSIGNED and request.versions:
        new = new._replace(past=VOUCHED)
        if not check_mode:
            firmware.require_version(new.baseline, request.versions, _CORRECT_IT)
    if old is None:
        return new
    # A ledger of format 1 has the serial number only in the identity.
    new = new._replace(serial=old.serial) if departures.serial_of(new) == departures.serial_of(old) else new
    may_differ = check_mode and not firmware.has_version(old.baseline, request.versions)
    question = partial(operators.rebaseline, surveyed=new, versions=request.versions, may_differ=may_differ)
    return decide(old, observe(old.address, neighbours.entries, at_work=not check_mode), question).entry
