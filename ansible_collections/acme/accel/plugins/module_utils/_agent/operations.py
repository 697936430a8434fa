"""What an operator can ask for. These only write the ledger; the service does the scrubbing."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, Optional

from .._host.libvirt import guests
from .._host.pci import groups
from .._host.pci.sysfs import Function
from ..errors import AccelError, about
from . import departures, enrolment, host, ledger, unpacking
from .decision import Request as Question
from .decision import decide, operators
from .decision.operators import TenantError
from .enrolment import Neighbours, Request
from .observation import observing
from .report import describe
from .states import ASSIGNED, CLEAN, MAINTENANCE, Entry

STATES = ("enrolled", "scrubbed", "held", "unheld", "rebaselined", "cleared")
_SURVEYS = {"enrolled": enrolment.enrol, "rebaselined": enrolment.rebaseline}
# The service may write between our reading and our writing.
_MOST_TRIES = 5

Change = tuple[Optional[Entry], Entry]


def _question(state: str, request: Request, skip_tenants: bool) -> Question:
    questions: dict[str, Question] = {
        # A run over many devices must not end a tenancy in passing.
        "scrubbed": partial(operators.retry, may_erase=request.may_erase, may_end_tenancy=not skip_tenants),
        "held": partial(operators.hold, reason=request.reason or MAINTENANCE, by=request.by, time=ledger.timestamp()),
        "unheld": partial(operators.unhold, reason=request.reason, by=request.by),
        "cleared": operators.clear,
        "unlocked": operators.unlock,
        "withdrawn": partial(operators.withdraw, may_erase=request.may_erase),
    }
    return questions[state]


def _answer(state: str, request: Request, entries: Mapping[str, Entry], skip_tenants: bool) -> Entry:
    old = entries.get(request.address)
    if old is None:
        raise AccelError("it is not enrolled", "Run acme.accel.protect.")
    # Nothing else asks libvirt, so a hold works while that is down.
    concerns_tenant = old.state == ASSIGNED and state in ("scrubbed", "unlocked") and not skip_tenants
    domains = guests.list_guests() if concerns_tenant else None
    with observing(old.address, entries, with_holders=concerns_tenant) as seen:
        seen = seen._replace(guests=domains)
        new = decide(old, seen, _question(state, request, skip_tenants)).entry
        # What the host shows is for the service to record, and no change of the operator's.
        return old if new == decide(old, seen).entry else new


def _write(state: str, changes: list[Change]) -> None:
    unpacking.require_current_program()
    with ledger.transaction(create=state in _SURVEYS) as records:
        for old, new in changes:
            if old and (old.identity, departures.serial_of(old)) != (new.identity, departures.serial_of(new)):
                departures.note(records, old)
            records.save(new)
    # After the ledger: the other way round, a kill between the two would look like a lost ledger.
    for _, new in changes if state in _SURVEYS else []:
        host.mark_managed(new.address, new.provider)
        groups.pin(Function(new.address), new.state != CLEAN)


def _to_survey(state: str, addresses: set[str]) -> set[str]:
    entries = ledger.read_entries()
    if state == "rebaselined":
        return addresses - {address for address, entry in entries.items() if entry.state == ASSIGNED}
    return addresses - entries.keys() if state == "enrolled" else set()


def _change(
    state: str, requests: list[Request], check_mode: bool, skip_tenants: bool
) -> tuple[list[Change], list[str]]:
    addresses = {request.address for request in requests}
    to_survey = _to_survey(state, addresses)
    changes: list[Change] = []
    skipped = []
    with ExitStack() as locks:
        for address in [] if check_mode else sorted(to_survey):
            locks.enter_context(host.working_on(address))
        entries, marked = ledger.read_entries(), host.managed_addresses()
        neighbours = Neighbours(entries, {*entries, *addresses}, to_survey)
        for request in requests:
            old = entries.get(request.address)
            try:
                with about(request.address):
                    if state in _SURVEYS:
                        new = _SURVEYS[state](request, neighbours, check_mode)
                    else:
                        new = _answer(state, request, entries, skip_tenants)
            except TenantError:
                if not skip_tenants:
                    raise
                skipped.append(request.address)
                continue
            if new != old or (state in _SURVEYS and request.address not in marked):
                changes.append((old, new))
        if changes and not check_mode:
            _write(state, changes)
    return changes, skipped


def _clear_departures(addresses: set[str], check_mode: bool) -> set[str]:
    found = addresses & {each["address"] for each in departures.recorded()}
    for address in [] if check_mode else found:
        with ledger.transaction() as records:
            records.clear_departures(address)
    return found


def apply(state: str, requests: list[Request], check_mode: bool, skip_tenants: bool = False) -> dict[str, Any]:
    """All of the devices change, or none does."""
    cleared: set[str] = set()
    if state == "cleared":
        cleared = _clear_departures({request.address for request in requests}, check_mode)
        retired = ledger.read_retired()
        requests = [request for request in requests if request.address not in retired]
    for tries_left in reversed(range(_MOST_TRIES)):
        try:
            changes, skipped = _change(state, requests, check_mode, skip_tenants)
            break
        except ledger.StaleError:
            if not tries_left:
                raise
    if not check_mode and ledger.exists():
        host.pass_on_request()
    before = {old.address: describe(old) for old, _ in changes if old}
    after = {new.address: describe(new) for _, new in changes}
    return {"changed": bool(changes or cleared), "diff": {"before": before, "after": after}, "with_tenants": skipped}
