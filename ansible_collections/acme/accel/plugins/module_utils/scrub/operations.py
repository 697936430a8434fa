"""What an operator can ask for. These only write the ledger; the service does the scrubbing."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Optional

from ..errors import AccelError, about
from ..waiting import wait_for
from . import enrolment, host
from .enrolment import Request
from .ledger import read_entries, transaction
from .lifecycle import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING, Entry
from .report import describe

STATES = ("enrolled", "scrubbed", "held", "unheld", "rebaselined")
# The service looks every 10 s, so a device that stands still for this long needs a person.
PATIENCE = 120


def _scrubbed(entry: Entry) -> Entry:
    if entry.state == ASSIGNED:
        raise AccelError("a tenant has it, and a live tenant's data is never scrubbed", "Delete the guest first.")
    if entry.state == QUARANTINED:
        return entry.becomes(DIRTY, "an operator asked for another scrub", attempts=0)
    return entry


_CHANGES: dict[str, Callable[[Entry], Entry]] = {
    "scrubbed": _scrubbed,
    "held": lambda entry: replace(entry, held=True),
    "unheld": lambda entry: replace(entry, held=False),
}


Change = tuple[Optional[Entry], Entry]


def _amend(change: Callable[[Entry], Entry], addresses: list[str], check_mode: bool) -> list[Change]:
    enrolled = read_entries()
    for address in addresses:
        if address not in enrolled:
            raise AccelError(f"{address} is not enrolled", "Run acme.accel.protect.")
    changes: list[Change] = []
    with transaction() as ledger:
        for address, old in ledger.entries().items():
            with about(address):
                new = change(old) if address in addresses else old
            if new != old:
                changes.append((old, new))
                if not check_mode:
                    ledger.save(new)
    return changes


def _enrol(requests: list[Request], afresh: bool, check_mode: bool) -> list[Change]:
    plan = enrolment.rebaseline if afresh else enrolment.enrol
    addresses = {request.address for request in requests}
    to_open = addresses if afresh else addresses - read_entries().keys()
    with ExitStack() as locks:
        for address in [] if check_mode else sorted(to_open):
            locks.enter_context(host.device_lock(address))
        entries, marked = read_entries(), host.managed_addresses()
        changes: list[Change] = []
        for request in requests:
            old = entries.get(request.address)
            with about(request.address):
                new = plan(request, old, {*entries, *addresses}, check_mode)
            if new != old or request.address not in marked:
                changes.append((old, new))
        if changes and not check_mode:
            with transaction(create=True) as ledger:
                for _, new in changes:
                    ledger.save(new)
            # After the ledger: the other way round, a kill between the two would look like a lost ledger.
            for _, new in changes:
                host.mark_managed(new.address, new.provider)
    return changes


def apply(state: str, requests: list[Request], check_mode: bool) -> dict[str, Any]:
    """All of the devices change, or none does."""
    if state in _CHANGES:
        changes = _amend(_CHANGES[state], [request.address for request in requests], check_mode)
    else:
        changes = _enrol(requests, state == "rebaselined", check_mode)
    if changes and not check_mode:
        host.wake_service()
    before = {old.address: describe(old) for old, _ in changes if old}
    after = {new.address: describe(new) for _, new in changes}
    return {"changed": bool(changes), "diff": {"before": before, "after": after}}


def _is_settled(device: dict[str, Any]) -> bool:
    if device["held"]:
        return not device["open"]
    return device["state"] in (ASSIGNED, QUARANTINED) or (device["state"] == CLEAN and device["open"])


def await_service(addresses: list[str], timeout: int) -> None:
    """Until each device is open, with its tenant, or held and closed."""
    devices: list[dict[str, Any]] = []
    moved_at = time.monotonic()

    def is_over() -> bool:
        nonlocal devices, moved_at
        entries = read_entries()
        latest = [describe(entries[address]) for address in addresses]
        if latest != devices or any(device["state"] == SCRUBBING for device in latest):
            devices, moved_at = latest, time.monotonic()
        return all(map(_is_settled, devices)) or time.monotonic() - moved_at > PATIENCE

    wait_for(is_over, timeout)
    problems = [
        f"{device['address']} is {device['state']} and not open: {(device['waiting'] or device['reason']).rstrip('.')}"
        for device in devices
        if not _is_settled(device) or (device["state"] == QUARANTINED and not device["held"])
    ]
    if problems:
        raise AccelError("; ".join(problems), "See `journalctl -u accel-scrub` on the host.")
