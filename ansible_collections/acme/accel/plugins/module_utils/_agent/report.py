"""What the ledger says, for people and playbooks."""

from __future__ import annotations

from typing import Any

from ..errors import AccelError
from . import host, ledger, progress, unscrubbed
from .ledger import read_entries, transaction
from .states import CLEAN, DECOMMISSIONED, SCRUBBING, Entry, in_boot, name_of, settings_of

_COPIED = (
    *("address", "identity", "serial", "owner", "provider", "baseline", "fixed"),
    *("state", "reason", "tenant", "held", "needs_consent", "waiting"),
)
_SHOWN = (*_COPIED, "steps", "settings", "progress")


def describe(entry: Entry) -> dict[str, Any]:
    entry = in_boot(entry, host.boot_id())
    return {
        **{name: getattr(entry, name) for name in _COPIED},
        "steps": [name_of(step) for step in entry.steps],
        "settings": [settings_of(step) for step in entry.steps],
        "progress": progress.read(entry.address) if entry.state == SCRUBBING else None,
        "open": entry.offered,
    }


def _retired() -> set[str]:
    if not ledger.exists():
        return set()
    with transaction() as records:
        return records.retired()


def _without_entry(address: str, state: str, reason: str) -> dict[str, Any]:
    return {**dict.fromkeys(_SHOWN), "address": address, "state": state, "reason": reason, "open": False}


def report(records: int, with_retired: bool = False) -> list[dict[str, Any]]:
    """Every managed device, with up to `records` certificates and history entries, newest first."""
    entries, managed, shared = read_entries(), host.managed_addresses(), unscrubbed.addresses()
    retired = _retired() - managed - shared if with_retired else set()
    devices = []
    for address in sorted({*entries, *managed, *shared, *retired}):
        latest: dict[str, list[dict[str, Any]]] = {"certificates": [], "history": []}
        if address in entries or address in retired:
            with transaction() as stored:
                latest = {table: stored.latest(table, address, records) for table in latest}
        if address in entries:
            device = describe(entries[address])
        elif address in retired:
            device = _without_entry(address, DECOMMISSIONED, "only its records are kept")
        elif address in managed:
            device = _without_entry(address, "lost", "it is not in the ledger")
        else:
            device = _without_entry(address, "unscrubbed", unscrubbed.REASON)
        devices.append({**device, **latest})
    return devices


def check_clean(address: str) -> None:
    """Raise unless the host may see what is on the device."""
    if address in host.managed_addresses():
        entry = read_entries().get(address)
        state = in_boot(entry, host.boot_id()).state if entry else "not in the ledger"
        if state != CLEAN:
            raise AccelError(
                f"it is {state}, so it may hold a tenant's data", "Nothing was changed. Have it scrubbed first."
            )
