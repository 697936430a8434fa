"""Takes devices out of service: held, scrubbed a last time, and only then no longer guarded."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

from .._host.libvirt import guests, libvirt_daemon
from .._host.pci.holders import OpenNodes
from .._host.pci.sysfs import Function
from ..consent import ERASE, Consent
from ..errors import AccelError, about
from ..files import flush
from . import host, ledger, settling, unpacking, unscrubbed
from .report import describe, report
from .states import ASSIGNED, CLEAN, DIRTY, LIBVIRT, Entry, in_boot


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


def _is_clean(entry: Entry) -> bool:
    """A hold keeps the service from scrubbing a device that something has opened, so that is checked here."""
    function = Function(entry.address)
    untouched = function.on_vfio and function.identity == entry.identity and not host.usage_mark(entry.address).exists()
    return in_boot(entry, host.boot_id()).state == CLEAN and untouched


def _due_a_scrub(entry: Entry, consent: Consent) -> Entry:
    on_operators_word = entry.state == ASSIGNED and entry.is_drive and entry.owner == LIBVIRT
    if entry.needs_consent or on_operators_word:
        consent.require([ERASE], "its last scrub erases whatever is on it", "If none of that is needed")
        entry = entry._replace(needs_consent=False)
    if on_operators_word or (entry.state == CLEAN and not _is_clean(entry)):
        return entry.becomes(DIRTY, "it is being decommissioned")
    return entry


def _save(changes: list[Entry], check_mode: bool) -> None:
    if changes and not check_mode:
        unpacking.require_current_program()
        with ledger.transaction() as records:
            for entry in changes:
                records.save(entry)
        host.wake_service()


def withdraw(addresses: list[str], consent: Consent, timeout: int | None, check_mode: bool) -> dict[str, Any]:
    """With no `timeout`, only hold them."""
    before = _entries(addresses)
    to_hold = [address for address, entry in before.items() if not entry.held]
    if to_hold and not check_mode:
        unpacking.require_current_program()
        with ledger.transaction() as records:
            for entry in records.entries(*to_hold).values():
                records.save(entry._replace(held=True))
        host.wake_service()
    after = {address: entry._replace(held=True) for address, entry in _entries(addresses).items()}
    if timeout is not None:
        _require_no_guest(addresses)
        present = [address for address in after if Function(address).exists()]
        changes = []
        for address in present:
            with about(address):
                due = _due_a_scrub(after[address], consent)
            changes += [due] if due != after[address] else []
            after[address] = due
        _save(changes, check_mode)
        if not check_mode:
            settling.await_clean(present, timeout)
        to_hold += [entry.address for entry in changes]
    diff = {
        "before": {address: describe(before[address]) for address in to_hold},
        "after": {address: describe(after[address]) for address in to_hold},
    }
    return {"changed": bool(to_hold), "diff": diff}


def _retire(entry: Entry) -> None:
    # The marker first: without its entry, it would look like a lost ledger.
    (host.MANAGED / entry.address).unlink(missing_ok=True)
    flush(host.MANAGED)
    with ledger.transaction() as records:
        records.retire(entry.address, "it was clean" if Function(entry.address).exists() else "it had left the host")


def forget(addresses: list[str], check_mode: bool) -> dict[str, Any]:
    with ExitStack() as locks:
        for address in [] if check_mode else sorted(addresses):
            locks.enter_context(host.device_lock(address))
        entries = _entries(addresses)
        _require_no_guest(addresses)
        gone = [address for address in entries if not Function(address).exists()]
        for entry in entries.values():
            # In check mode no scrub has been waited for.
            if entry.address not in gone and not check_mode and not (entry.held and _is_clean(entry)):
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
