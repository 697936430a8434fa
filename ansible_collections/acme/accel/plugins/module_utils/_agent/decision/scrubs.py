"""A scrub begins, and ends in one of three ways."""

from __future__ import annotations

from ...errors import AccelError
from ..seen import Seen
from ..states import CLEAN, DIRTY, QUARANTINED, SCRUBBING, Entry
from .actions import Decision
from .signs import cut_short


def begin(entry: Entry, seen: Seen) -> Decision:
    if entry.state != DIRTY:
        raise AccelError(f"it has become {entry.state}", "Wait for the service's next look.")
    used = entry.used or entry.exposed
    return Decision(entry.becomes(SCRUBBING, entry.reason, attempts=entry.attempts + 1, exposed=False, used=used))


def succeed(entry: Entry, seen: Seen, *, provider_version: str | None) -> Decision:
    if entry.exposed:
        return interrupt(entry, seen)
    ended = {"tenant": None, "suspicion": None, "accepted": None, "used": False}
    return Decision(
        entry.becomes(CLEAN, "scrubbed", attempts=0, boot_id=seen.boot_id, provider_version=provider_version, **ended)
    )


def interrupt(entry: Entry, seen: Seen) -> Decision:
    """Something else has taken the device. That says nothing against it."""
    return Decision(cut_short(entry))


def fail(entry: Entry, seen: Seen, *, cause: str, for_firmware: bool = False) -> Decision:
    return Decision(entry.becomes(QUARANTINED, cause, suspicion=cause if for_firmware else entry.suspicion))
