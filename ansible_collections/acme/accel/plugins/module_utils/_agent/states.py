"""A device's record. Only `decision` changes its state.

enrol → dirty → scrubbing → clean → assigned → dirty
                    └→ quarantined
"""

from __future__ import annotations

from typing import Any, NamedTuple, Optional, Union

DIRTY, SCRUBBING, CLEAN, ASSIGNED, QUARANTINED = "dirty", "scrubbing", "clean", "assigned", "quarantined"
# Only in the history: such a device has no entry.
DECOMMISSIONED = "decommissioned"
# A new entry's past, until that is compared with what is kept off the host.
UNREAD, USED, VOUCHED, UNPROVEN = "unread", "used", "vouched", "unproven"
MAINTENANCE, DECOMMISSION = "maintenance", "decommission"
DRIVES_GRACE = 300

Step = Union[str, dict[str, dict[str, Any]]]
Hold = dict[str, Optional[str]]
"""Its `reason`, `time` and who set it, `by`. A hold from ledger format 1 or 2 has only the first."""


def name_of(step: Step) -> str:
    return step if isinstance(step, str) else next(iter(step))


def settings_of(step: Step) -> dict[str, Any]:
    return {} if isinstance(step, str) else step[name_of(step)]


# Not a dataclass, whose import would take a third of the hook's time.
class Entry(NamedTuple):
    address: str
    identity: str
    owner: str
    provider: str | None
    steps: list[Step]
    check_firmware: bool
    baseline: dict[str, str]
    fixed: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """What each method found at enrolment, and keeps to."""
    serial: str | None = None
    is_drive: bool = False
    versions: list[str] = []  # noqa: RUF012
    """The firmware that the inventory allows. Empty for any."""
    grace: int | None = None

    state: str = DIRTY
    reason: str = "newly enrolled"
    boot_id: str | None = None
    """The boot in which it became clean, or in which its tenancy was last looked at."""
    holds: list[Hold] = []  # noqa: RUF012
    incident: str | None = None
    exposed: bool = False
    """Something that its state does not account for has had it open."""
    untouched: bool = False
    """Nothing has watched it for a while, and that is all that is against it."""
    used: bool = False
    """Someone has had it since its last scrub, even if no domain can be named."""
    needs_consent: bool = False
    """Nobody has said yet that what was on this drive may be erased."""
    attempts: int = 0

    tenant: str | None = None
    expected: bool = False
    """Its tenant is starting, and has yet to open it."""
    expected_until: float | None = None
    was_allocated: bool = False
    forgotten: bool = False
    """Its tenant ran on without its allocation."""
    vacated_at: float | None = None
    """Since when, by this boot's clock, its tenancy has seemed over."""

    past: str | None = None
    suspicion: str | None = None
    """What is wrong with its firmware. Only a matching scrub, or a rebaseline that names a version, ends it."""
    accepted: dict[str, Any] | None = None
    """What a rebaseline has replaced, for the next certificate."""

    provider_version: str | None = None
    """As read before the scrub. Only that version may be opened."""
    offered: bool = False
    waiting: str | None = None
    revision: int = 0

    @property
    def held(self) -> bool:
        return bool(self.holds)

    @property
    def is_clean(self) -> bool:
        return self.state == CLEAN and not self.exposed

    @property
    def is_unscrubbed(self) -> bool:
        """Whether a tenant may have left data or firmware on it."""
        return self.state == ASSIGNED or bool(self.used or self.tenant or self.suspicion or self.exposed)

    @property
    def must_be_locked(self) -> bool:
        return not (self.state == CLEAN or (self.state == ASSIGNED and self.expected))

    @property
    def grace_ends(self) -> float | None:
        if self.vacated_at is None:
            return None
        grace = DRIVES_GRACE * self.is_drive if self.grace is None else self.grace
        # With no allocation to tell them apart, a hard reboot looks like a deletion.
        return self.vacated_at + max(grace, DRIVES_GRACE * self.forgotten)

    def is_with(self, domain: str) -> bool:
        return self.state == ASSIGNED and self.tenant == domain

    def becomes(self, state: str, reason: str, **changes: Any) -> Entry:
        afresh: dict[str, Any] = dict.fromkeys(
            ("offered", "untouched", "expected", "was_allocated", "forgotten"), False
        )
        afresh |= dict.fromkeys(("waiting", "vacated_at", "expected_until"))
        return self._replace(state=state, reason=reason, **{**afresh, **changes})

    def expecting(self, expected: bool) -> Entry:
        return self._replace(expected=expected, expected_until=None, vacated_at=None)

    def given_to(self, tenant: str | None, reason: str, boot_id: str, **changes: Any) -> Entry:
        return self.becomes(ASSIGNED, reason, tenant=tenant, boot_id=boot_id, used=True, **changes)
