"""One device, as the inventory, its host, the ledger and Placement each see it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...module_utils._agent.decision.operators import describe_hold
from ...module_utils._agent.firmware import VERSION_KEYS
from ...module_utils._agent.owners import in_placement
from ...module_utils._agent.states import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING
from ...module_utils._core.owners import NOVA
from ...module_utils.cloud.findings import Finding, finding

# The service starts a scrub within seconds, unless something stands in its way.
LONGEST_WAIT = 600
Record = Mapping[str, Any]


@dataclass(frozen=True)
class Sources:
    """Which could be read. Nothing is concluded from one that could not."""

    host: bool
    ledger: bool
    placement: bool
    now: str
    scrub_timeout: int
    moves: Mapping[str, str]


@dataclass(frozen=True)
class Device:
    address: str
    declared: Record | None
    entry: Record | None
    provider: Record | None
    sources: Sources

    @property
    def _owner(self) -> str:
        return str(
            next((each["owner"] for each in (self.declared, self.entry, self.provider) if each and each["owner"]), NOVA)
        )

    @property
    def _is_shared(self) -> bool:
        if self.declared:
            return bool(self.declared["virtual_functions"])
        return bool(self.entry and self.entry["state"] == "unscrubbed")

    @property
    def _is_ours(self) -> bool:
        return bool(self.declared or self.entry or (self.provider and self.provider["scrubbed"]))

    @property
    def state(self) -> str:
        if self._is_shared:
            return "shared"
        if not self.entry:
            return (
                "unknown"
                if self._is_ours and not self.sources.ledger
                else "unprotected"
                if self._is_ours
                else "unmanaged"
            )
        if self.entry["state"] == CLEAN:
            return "held" if self.entry["held"] else "free" if self.entry["open"] else "clean"
        return str(self.entry["state"])

    def record(self) -> dict[str, Any]:
        declared, entry, provider = self.declared or {}, self.entry or {}, self.provider or {}
        baseline = entry.get("baseline") or {}
        return {
            "address": self.address,
            **{key: declared.get(key) for key in ("name", "kind", "driver")},
            "model": f"{declared['vendor_id']}:{declared['device_id']}" if declared else None,
            "serial": entry.get("serial") or declared.get("serial"),
            "owner": self._owner,
            "resource_class": provider.get("resource_class") or declared.get("resource_class"),
            "state": self.state,
            "holds": [describe_hold(hold) for hold in entry.get("holds", [])],
            "provider_state": provider.get("state"),
            "guests": sorted({*declared.get("guests", []), *provider.get("consumers", [])}),
            "firmware": next((baseline[key] for key in VERSION_KEYS if key in baseline), None),
            "last_scrub": next((each["finished"] for each in entry.get("certificates", [])), None),
            "parts": [part["mdev"] or part["address"] for part in declared.get("parts", [])],
        }

    def findings(self) -> Iterator[Finding]:
        checks = (self._missing, self._dirty_but_open, self._allocations, self._ledger)
        for kind, message, remedy in (found for check in checks for found in check()) if self._is_ours else []:
            yield finding(kind, self.address, message, remedy)

    def _missing(self) -> Iterator[tuple[str, str, str]]:
        if not self.declared and self.sources.host:
            yield (
                "missing_device",
                "It is on record, but no entry of the inventory finds it on the host.",
                "Refit it or declare it again. If it has gone for good, decommission it by its address.",
            )
        is_mediated = self.declared and any(part["mdev"] for part in self.declared["parts"])
        if (
            self.declared
            and in_placement(self._owner)
            and self.sources.placement
            and not (self.provider or is_mediated)
        ):
            remedy = "Run acme.accel.reshape." if self.declared["guests"] else "Run acme.accel.site."
            yield "missing_provider", "Placement has no provider for it.", remedy
        if self.declared and self.sources.ledger and not self.entry:
            yield "unprotected", "It is not in the ledger, so no hook guards it.", "Run acme.accel.protect."

    def _dirty_but_open(self) -> Iterator[tuple[str, str, str]]:
        if not self.provider or self._is_shared or not in_placement(self._owner) or not self.sources.ledger:
            return
        state = self.entry["state"] if self.entry else "not in the ledger"
        if state != CLEAN and self.provider["state"] == "open":
            yield (
                "dirty_but_open",
                f"It is {state}, but Placement offers it.",
                "Run acme.accel.protect, so that the scrub service can close it.",
            )

    def _allocations(self) -> Iterator[tuple[str, str, str]]:
        if not self.declared or not self.sources.placement or not (self.provider or in_placement(self._owner)):
            return
        if any(part["mdev"] for part in self.declared["parts"]):
            return
        guests, consumers = set(self.declared["guests"]), set(self.provider["consumers"] if self.provider else [])
        consumers = {self.sources.moves.get(consumer, consumer) for consumer in consumers}
        for consumer in sorted(consumers - guests - {*self.sources.moves.values()}):
            yield (
                "allocation_without_guest",
                f"It is allocated to {consumer}, but no guest of that UUID has it.",
                "Let a build or a move end. If none is under way, run `nova-manage placement audit`.",
            )
        for guest in sorted(guests - consumers):
            yield (
                "guest_without_allocation",
                f"Guest {guest} has it, with no allocation on it.",
                "If Nova has deleted or moved that guest, restart nova-compute. Otherwise run acme.accel.reshape.",
            )

    def _age(self) -> float:
        since = next((event["time"] for event in (self.entry or {}).get("history", [])), self.sources.now)
        return (datetime.fromisoformat(self.sources.now) - datetime.fromisoformat(since)).total_seconds()

    def _ledger(self) -> Iterator[tuple[str, str, str]]:
        entry = self.entry
        if not entry:
            return
        if entry.get("incident"):
            remedy = "Look into it, then run acme.accel.scrub with -e accel_scrub_state=cleared."
            yield "incident", f"Its lock was passed: {entry['incident']}.", remedy
        if entry.get("forgotten") and not (self.declared and self.declared["guests"] and self.sources.placement):
            yield (
                "guest_without_allocation",
                f"Placement lost the allocation of {entry['tenant']} while that guest ran.",
                "Restore the allocation or, if the guest has gone, see `accel-scrub status` on the host.",
            )
        if entry["state"] == QUARANTINED:
            yield "quarantined", f"It is quarantined: {entry['reason']}", "Put that right, then run acme.accel.scrub."
        elif entry["state"] == "lost":
            yield "unprotected", "The ledger has lost it.", "Check its firmware, and rebaseline it."
        limit = {SCRUBBING: self.sources.scrub_timeout, DIRTY: LONGEST_WAIT}.get(entry["state"])
        if limit and self._age() > limit:
            why = f": {entry['waiting']}" if entry["waiting"] else "."
            yield (
                "stuck_scrub",
                f"It has been {entry['state']} for {self._age() // 60:.0f} minutes{why}",
                "See `journalctl -u accel-scrub` on the host.",
            )
        elif entry["state"] in (ASSIGNED, CLEAN) and entry["waiting"] and not (self.provider or {}).get("remade"):
            yield (
                "stuck_scrub",
                f"The service waits: {entry['waiting']}",
                "See `journalctl -u accel-scrub` on the host.",
            )
