"""Cards that have left their slot with a tenant's data or firmware still on them."""

from __future__ import annotations

from typing import Any

from .._host.pci.sysfs import Function
from . import ledger
from .states import QUARANTINED, Entry


def serial_of(entry: Entry) -> str | None:
    return entry.serial or (entry.identity if " " in entry.identity else None)


def record_of(entry: Entry) -> dict[str, Any]:
    fields = ("address", "identity", "state", "tenant", "baseline")
    return {**{name: getattr(entry, name) for name in fields}, "serial": serial_of(entry)}


def note(records: ledger.Ledger, entry: Entry) -> None:
    """Before its entry is removed, or given to another card."""
    if entry.is_unscrubbed:
        records.note_departure({**record_of(entry), "time": ledger.timestamp()})


def recorded() -> list[dict[str, Any]]:
    if not ledger.exists():
        return []
    with ledger.transaction(writes=False) as records:
        return records.departures()


def _may_have_left(entry: Entry) -> bool:
    # A drive's own serial number is read only by a scrub, which another drive in its slot fails.
    return Function(entry.address).identity != entry.identity or (entry.is_drive and entry.state == QUARANTINED)


def known() -> list[dict[str, Any]]:
    entries = [entry for entry in ledger.read_entries().values() if entry.is_unscrubbed and _may_have_left(entry)]
    return [*recorded(), *({**record_of(entry), "time": None} for entry in entries)]
