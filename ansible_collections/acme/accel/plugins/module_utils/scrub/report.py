"""What the ledger says, for people and playbooks."""

from __future__ import annotations

from typing import Any

from ..errors import AccelError
from . import host, progress, unscrubbed
from .ledger import read_entries, transaction
from .lifecycle import CLEAN, SCRUBBING, Entry, in_boot, name_of, settings_of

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


def report(records: int) -> list[dict[str, Any]]:
    """Every managed device, with up to `records` certificates and history entries, newest first."""
    entries = read_entries()
    devices = []
    managed = host.managed_addresses()
    for address in sorted(entries.keys() | managed | unscrubbed.addresses()):
        if address in entries:
            with transaction() as ledger:
                latest = {table: ledger.latest(table, address, records) for table in ("certificates", "history")}
            devices.append({**describe(entries[address]), **latest})
        else:
            state, reason = (
                ("lost", "it is not in the ledger") if address in managed else ("unscrubbed", unscrubbed.REASON)
            )
            known = {"address": address, "state": state, "reason": reason, "open": False}
            devices.append({**dict.fromkeys(_SHOWN), **known, "certificates": [], "history": []})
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
