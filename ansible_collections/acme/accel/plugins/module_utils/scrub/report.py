"""What the ledger says, for people and playbooks."""

from __future__ import annotations

from typing import Any

from . import host
from .ledger import read_entries, transaction
from .lifecycle import Entry, in_boot

_SHOWN = (
    "address",
    "identity",
    "owner",
    "provider",
    "steps",
    "baseline",
    "state",
    "reason",
    "tenant",
    "held",
    "waiting",
)


def describe(entry: Entry) -> dict[str, Any]:
    entry = in_boot(entry, host.boot_id())
    return {**{name: getattr(entry, name) for name in _SHOWN}, "open": entry.offered}


def report(records: int) -> list[dict[str, Any]]:
    """Every managed device, with up to `records` certificates and history entries, newest first."""
    entries = read_entries()
    devices = []
    for address in sorted(entries.keys() | host.managed_addresses()):
        if address in entries:
            with transaction() as ledger:
                latest = {table: ledger.latest(table, address, records) for table in ("certificates", "history")}
            devices.append({**describe(entries[address]), **latest})
        else:
            lost = {"address": address, "state": "lost", "reason": "it is not in the ledger", "open": False}
            devices.append({**dict.fromkeys(_SHOWN), **lost, "certificates": [], "history": []})
    return devices
