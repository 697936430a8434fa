"""What the ledger says, for people and playbooks."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any

from ..errors import AccelError
from . import host, ledger, progress, unscrubbed
from .advice import advice
from .decision import decide
from .observation import observe
from .seen import Seen
from .states import CLEAN, DECOMMISSIONED, SCRUBBING, UNPROVEN, Entry, name_of, settings_of

_COPIED = (
    *("address", "identity", "serial", "owner", "provider", "baseline", "fixed"),
    *("state", "reason", "tenant", "held", "holds", "incident", "forgotten", "needs_consent", "waiting"),
)
_SHOWN = (*_COPIED, "steps", "settings", "progress", "firmware_version", "firmware_trusted", "unproven", "grace_left")


def as_it_stands(entry: Entry, entries: Mapping[str, Entry]) -> tuple[Entry, Seen]:
    """With what the host shows and the service has yet to record."""
    seen = observe(entry.address, entries, host.is_at_work(entry.address))
    # A scrub may have ended since the entry was read. Whether one has died is for the service to say.
    return decide(entry, seen._replace(at_work=seen.at_work or entry.state == SCRUBBING)).entry, seen


def describe(entry: Entry, entries: Mapping[str, Entry] | None = None) -> dict[str, Any]:
    entry, seen = as_it_stands(entry, entries or {})
    return {
        **{name: getattr(entry, name) for name in _COPIED},
        "steps": [name_of(step) for step in entry.steps],
        "settings": [settings_of(step) for step in entry.steps],
        "firmware_version": entry.versions,
        "firmware_trusted": bool(entry.baseline) and not (entry.past or entry.suspicion),
        "unproven": entry.past == UNPROVEN,
        "grace_left": None if entry.grace_ends is None else max(0, math.ceil(entry.grace_ends - seen.now)),
        "progress": progress.read(entry.address) if entry.state == SCRUBBING else None,
        "open": entry.offered,
        "advice": advice(entry, seen),
    }


def _without_entry(address: str, state: str, reason: str, *advised: str) -> dict[str, Any]:
    known = {"address": address, "state": state, "reason": reason, "open": False, "holds": [], "advice": list(advised)}
    return {**dict.fromkeys(_SHOWN), **known}


def report(records: int, with_retired: bool = False, only: Collection[str] = ()) -> list[dict[str, Any]]:
    """Every managed device or `only` these, with up to `records` certificates and history entries, newest first."""
    entries, managed, shared = ledger.read_entries(), host.managed_addresses(), unscrubbed.addresses()
    known = {*entries, *managed, *shared}
    retired = ledger.read_retired() - known if with_retired and not (only and known >= {*only}) else set()
    devices = []
    for address in sorted(each for each in known | retired if each in only or not only):
        if address in entries:
            device = describe(entries[address], entries)
        elif address in retired:
            device = _without_entry(address, DECOMMISSIONED, "only its records are kept")
        elif address in managed:
            remedy = "Check its firmware, then run acme.accel.scrub with -e accel_scrub_state=rebaselined."
            device = _without_entry(address, "lost", "it is not in the ledger", remedy)
        else:
            device = _without_entry(address, "unscrubbed", unscrubbed.REASON)
        count = records if address in entries or address in retired else 0
        devices.append(
            {**device, **{table: ledger.latest(table, address, count) for table in ("certificates", "history")}}
        )
    return devices


def check_clean(address: str) -> None:
    """Raise unless the host may see what is on the device."""
    if address in host.managed_addresses():
        entries = ledger.read_entries()
        entry = as_it_stands(entries[address], entries)[0] if address in entries else None
        if not (entry and entry.is_clean):
            state = "not in the ledger" if entry is None else "opened" if entry.state == CLEAN else entry.state
            raise AccelError(
                f"it is {state}, so it may hold a tenant's data", "Nothing was changed. Have it scrubbed first."
            )
