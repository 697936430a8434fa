"""What a gate is asked to do, and what it writes on a node or a host about the outcome."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..values import optional_text, text
from .lease import Lease, seconds_since, timestamp

FORMAT = 1
HELD, READY, FAILED = "held", "ready", "failed"
LONGEST_REASON = 2000


@dataclass(frozen=True)
class Request:
    holder: str
    lease_per_card: int
    retry_after: int
    cards: list[dict[str, Any]]
    """As accel_nested declares them."""
    results: list[dict[str, Any]]
    reason: str
    check_mode: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any], check_mode: bool) -> Request:
        return cls(
            holder=" ".join(text(options["holder"], "holder").split()),
            results=[
                {key: result.get(key) for key in ("name", "serial", "version", "mode")} for result in options["results"]
            ],
            reason=" ".join((options["reason"] or "no reason was given").split())[:LONGEST_REASON],
            check_mode=check_mode,
            **{key: options[key] for key in ("lease_per_card", "retry_after", "cards")},
        )

    def lease(self, cards: int) -> Lease:
        return Lease.for_cards(self.holder, cards, self.lease_per_card)

    def record(self, state: str, **more: Any) -> dict[str, Any]:
        details: dict[str, dict[str, Any]] = {HELD: {}, READY: {"cards": self.results}, FAILED: {"reason": self.reason}}
        return {"format": FORMAT, "state": state, "time": timestamp(), **details[state], **more}

    def why_not_yet(self, record: Any) -> str | None:
        """A schedule must not try a wrong password, or a bad image, every few minutes."""
        with suppress(LookupError, TypeError, ValueError):
            if record["state"] == FAILED and 0 <= seconds_since(record["time"]) < self.retry_after:
                return f"it failed at {record['time']}, less than {self.retry_after} s ago"
        return None


def digest(declaration: object) -> str:
    return hashlib.sha256(json.dumps(declaration).encode()).hexdigest()[:16]


def digest_of_cards(cards: list[dict[str, Any]]) -> str:
    """Of what they must run. A new password or another order is no reason to take a node back."""
    keys = ("name", "image", "version", "serial")
    return digest(
        sorted(
            [*(optional_text(card.get(key), key) or "" for key in keys), str(card.get("mode") or "").strip().lower()]
            for card in cards
        )
    )


def outcome(before: str, after: str, **more: Any) -> dict[str, Any]:
    return {"changed": before != after, "diff": {"before": {"gate": before}, "after": {"gate": after}}, **more}


def left_alone(reason: str) -> dict[str, Any]:
    return {"changed": False, "held": False, "reason": reason}
