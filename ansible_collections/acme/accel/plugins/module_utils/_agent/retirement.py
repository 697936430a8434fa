"""Takes devices out of service: held, scrubbed a last time, and only then no longer guarded."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from .._host.libvirt import guests, libvirt_daemon
from .._host.pci.holders import OpenNodes
from .._host.pci.sysfs import Function
from ..consent import ERASE, Consent
from ..errors import AccelError
from ..files import flush
from . import departures, host, ledger, operations, settling, unscrubbed
from .decision import decide
from .decision.operators import ConsentError
from .enrolment import Request
from .observation import observe
from .report import report
from .states import DECOMMISSION, Entry


def _entries(addresses: list[str]) -> dict[str, Entry]:
    entries = {address: entry for address, entry in ledger.read_entries().items() if address in addresses}
    for address in sorted(host.managed_addresses() & set(addresses) - entries.keys()):
        raise AccelError(f"the ledger has lost {address}, so it cannot be scrubbed", "Rebaseline it first.")
    return entries


def _require_no_guest(addresses: list[str]) -> None:
    domains, nodes = guests.list_guests() if libvirt_daemon.is_installed() else [], OpenNodes()
    for function in map(Function, addresses):
        parts = {function.address, *(each.address for each in function.virtual_functions())}
        users = [f"guest {guest.uuid}" for guest in domains if parts & guest.addresses]
        # Our own scrub may have it open.
        users += [str(holder) for holder in nodes.vfio_holders(function) if holder.domain]
        if users:
            raise AccelError(
                f"{function.address} is in {users[0]}",
                "It is held, so it gets no new tenant. Delete or move that guest, and run again.",
            )


def _is_ready_to_go(entry: Entry) -> bool:
    entries = ledger.read_entries()
    # Our own lock is held, and is no work on the device.
    entry = decide(entry, observe(entry.address, entries, at_work=False)).entry
    return entry.held and entry.is_clean


def withdraw(addresses: list[str], consent: Consent, by: str, timeout: int | None, check_mode: bool) -> dict[str, Any]:
    """With no `timeout`, only hold them."""
    requests = [
        Request(each, may_erase=consent.allows(ERASE), reason=DECOMMISSION, by=by) for each in _entries(addresses)
    ]
    results = [operations.apply("held", requests, check_mode)]
    if timeout is not None:
        _require_no_guest(addresses)
        present = [request for request in requests if Function(request.address).exists()]
        try:
            results.append(operations.apply("withdrawn", present, check_mode))
        except ConsentError as error:
            consent.require([ERASE], ": ".join([*error.subjects, error.cause]), "If none of that is needed")
            raise
        if not check_mode:
            settling.await_clean([request.address for request in present], timeout)
    diff = {
        "before": {**results[-1]["diff"]["before"], **results[0]["diff"]["before"]},
        "after": {**results[0]["diff"]["after"], **results[-1]["diff"]["after"]},
    }
    return {"changed": bool(diff["after"]), "diff": diff}


def _retire(entry: Entry) -> None:
    # The marker first: without its entry, it would look like a lost ledger.
    (host.MANAGED / entry.address).unlink(missing_ok=True)
    flush(host.MANAGED)
    is_here = Function(entry.address).exists()
    with ledger.transaction() as records:
        if not is_here:
            departures.note(records, entry)
        records.retire(entry.address, "it was clean" if is_here else "it had left the host")


def forget(addresses: list[str], check_mode: bool) -> dict[str, Any]:
    with ExitStack() as locks:
        for address in [] if check_mode else sorted(addresses):
            locks.enter_context(host.working_on(address))
        entries = _entries(addresses)
        _require_no_guest(addresses)
        gone = [address for address in entries if not Function(address).exists()]
        for entry in entries.values():
            # In check mode no scrub has been waited for.
            if entry.address not in gone and not check_mode and not _is_ready_to_go(entry):
                raise AccelError(f"{entry.address} is not both held and clean", "Run acme.accel.decommission.")
        known = {device["address"] for device in report(0, with_retired=True)}
        unknown = [address for address in addresses if address not in known and Function(address).on_vfio]
        shared = sorted(unscrubbed.addresses() & set(addresses))
        if not check_mode:
            for entry in entries.values():
                _retire(entry)
            for address in shared:
                (host.UNSCRUBBED / address).unlink()
    names = [*entries, *shared]
    return {
        "changed": bool(names),
        "warnings": [
            *(f"{address} has left the host, so it was not scrubbed" for address in gone),
            *(f"{address} was never enrolled, so it was not scrubbed" for address in unknown),
        ],
        "diff": {"before": dict.fromkeys(names, "on record"), "after": dict.fromkeys(names, "decommissioned")},
    }
