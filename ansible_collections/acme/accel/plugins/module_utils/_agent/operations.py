"""What an operator can ask for. These only write the ledger; the service does the scrubbing."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Optional

from .._host.libvirt import guests
from .._host.pci.holders import OpenNodes
from .._host.pci.sysfs import Function
from ..errors import AccelError, about
from . import enrolment, host, unpacking
from .enrolment import Neighbours, Request, TenantError
from .ledger import read_entries, transaction
from .report import describe
from .states import ASSIGNED, DIRTY, LIBVIRT, QUARANTINED, Entry

STATES = ("enrolled", "scrubbed", "held", "unheld", "rebaselined")


class ConsentError(TenantError):
    """Only the operator can say that a drive's tenant has gone."""


def _end_tenancy(entry: Entry, request: Request) -> Entry:
    is_defined = any(guest.uuid == entry.tenant and entry.address in guest.addresses for guest in guests.list_guests())
    if is_defined or OpenNodes().vfio_holders(Function(entry.address)):
        raise TenantError("a tenant has it, and its domain is still there", "Undefine that, or take the drive from it.")
    if not request.may_erase:
        raise ConsentError(f"it holds the data of {entry.tenant or 'its last user'}", "Allow its erasure.")
    return entry.becomes(DIRTY, "an operator ended its tenancy")


def _scrubbed(entry: Entry, request: Request, may_end_tenancy: bool) -> Entry:
    if entry.state == ASSIGNED:
        if not (may_end_tenancy and entry.is_drive and entry.owner == LIBVIRT):
            raise TenantError("a tenant has it, and a live tenant's data is never scrubbed", "Delete the guest first.")
        entry = _end_tenancy(entry, request)
    if entry.state == QUARANTINED:
        entry = entry.becomes(DIRTY, "an operator asked for another scrub", attempts=0)
    return entry._replace(needs_consent=entry.needs_consent and not request.may_erase)


def _plan(state: str, request: Request, neighbours: Neighbours, skip_tenants: bool, check_mode: bool) -> Entry:
    afresh: dict[str, Callable[[Request, Neighbours, bool], Entry]] = {
        "enrolled": enrolment.enrol,
        "rebaselined": enrolment.rebaseline,
    }
    if state in afresh:
        return afresh[state](request, neighbours, check_mode)
    old = neighbours.entries.get(request.address)
    if old is None:
        raise AccelError("it is not enrolled", "Run acme.accel.protect.")
    if state == "scrubbed":
        # A run over many devices must not end a tenancy in passing.
        return _scrubbed(old, request, may_end_tenancy=not skip_tenants)
    return old._replace(held=state == "held")


Change = tuple[Optional[Entry], Entry]


def _write(state: str, changes: list[Change]) -> None:
    unpacking.require_current_program()
    with transaction(create=state in ("enrolled", "rebaselined")) as ledger:
        latest = ledger.entries()
        for _, new in changes:
            # A hold is right whatever the service has done meanwhile.
            ledger.save(latest[new.address]._replace(held=new.held) if state in ("held", "unheld") else new)
    # After the ledger: the other way round, a kill between the two would look like a lost ledger.
    for _, new in changes:
        if state in ("enrolled", "rebaselined"):
            host.mark_managed(new.address, new.provider)
    host.wake_service()


def apply(state: str, requests: list[Request], check_mode: bool, skip_tenants: bool = False) -> dict[str, Any]:
    """All of the devices change, or none does."""
    addresses = {request.address for request in requests}
    to_survey = {"rebaselined": addresses, "enrolled": addresses - read_entries().keys()}.get(state, set())
    changes: list[Change] = []
    skipped = []
    with ExitStack() as locks:
        for address in [] if check_mode else sorted(to_survey):
            locks.enter_context(host.device_lock(address))
        for address in [] if check_mode else sorted(to_survey):
            locks.enter_context(host.survey_lock(address))
        entries, marked = read_entries(), host.managed_addresses()
        neighbours = Neighbours(entries, {*entries, *addresses})
        for request in requests:
            old = entries.get(request.address)
            try:
                with about(request.address):
                    new = _plan(state, request, neighbours, skip_tenants, check_mode)
            except TenantError:
                if not skip_tenants:
                    raise
                skipped.append(request.address)
                continue
            if new != old or (state in ("enrolled", "rebaselined") and request.address not in marked):
                changes.append((old, new))
        if changes and not check_mode:
            _write(state, changes)
    before = {old.address: describe(old) for old, _ in changes if old}
    after = {new.address: describe(new) for _, new in changes}
    return {"changed": bool(changes), "diff": {"before": before, "after": after}, "with_tenants": skipped}
