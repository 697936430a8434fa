"""What an operator asks."""

from __future__ import annotations

from collections.abc import Sequence

from ...errors import AccelError
from .. import firmware
from ..owners import owner_of
from ..seen import Seen
from ..states import ASSIGNED, CLEAN, DECOMMISSION, DIRTY, QUARANTINED, UNPROVEN, USED, Entry, Hold
from .actions import Decision


class TenantError(AccelError):
    """A tenant has the device."""


class ConsentError(TenantError):
    """Only the operator can say that what is on a drive may go."""


def describe_hold(hold: Hold) -> str:
    return f"{hold['reason']}" + (f", by {hold['by']} since {hold['time']}" if hold["by"] else "")


def hold(entry: Entry, seen: Seen, *, reason: str, by: str, time: str) -> Decision:
    # A decommission is one drain, whoever runs it again.
    if any(each["reason"] == reason and (each["by"] == by or reason == DECOMMISSION) for each in entry.holds):
        return Decision(entry)
    return Decision(entry._replace(holds=[*entry.holds, {"reason": reason, "by": by, "time": time}]))


def unhold(entry: Entry, seen: Seen, *, reason: str | None, by: str) -> Decision:
    """Only a hold of `by`'s. A decommission's drain is nobody's own, and ends only by its reason."""
    ending = [
        each
        for each in entry.holds
        if (each["reason"] == reason if reason else each["reason"] != DECOMMISSION)
        and (each["by"] in (by, None) or reason == DECOMMISSION)
    ]
    if len({each["reason"] for each in ending}) > 1:
        raise AccelError(
            f"it is held for {'; and for '.join(map(describe_hold, ending))}",
            "Give the reason of the hold to end, as accel_hold_reason or --reason.",
        )
    return Decision(entry._replace(holds=[each for each in entry.holds if each not in ending]))


def clear(entry: Entry, seen: Seen) -> Decision:
    """Its tenant may then start with it again. A clean device that was opened still needs its scrub."""
    return Decision(entry._replace(incident=None, exposed=entry.exposed and entry.state != ASSIGNED))


def unlock(entry: Entry, seen: Seen) -> Decision:
    if entry.state != ASSIGNED or entry.exposed or not seen.is_running(entry.tenant):
        raise AccelError("it is unlocked only for its own tenant, while that runs", "See `accel-scrub status`.")
    return Decision(entry.expecting(not seen.holders))


def _end_tenancy(entry: Entry, seen: Seen, may_erase: bool) -> Entry:
    users = [f"domain {uuid}" for uuid in seen.defined_with(entry.address)]
    for user in (*users, *map(str, seen.holders)):
        raise TenantError(f"a tenant has it: {user} is still there", "Undefine that, or take the drive from it.")
    if not may_erase:
        raise ConsentError(f"it holds the data of {entry.tenant or 'its last user'}", "Allow its erasure.")
    return entry.becomes(DIRTY, "an operator ended its tenancy")


def retry(entry: Entry, seen: Seen, *, may_erase: bool, may_end_tenancy: bool) -> Decision:
    if entry.state == ASSIGNED:
        if not (may_end_tenancy and (owner_of(entry).needs_operators_word(entry) or entry.vacated_at is not None)):
            raise TenantError("a tenant has it, and a live tenant's data is never scrubbed", "Delete the guest first.")
        entry = _end_tenancy(entry, seen, may_erase)
    if entry.state == QUARANTINED or (entry.state == CLEAN and entry.exposed):
        entry = entry.becomes(DIRTY, "an operator asked for another scrub", attempts=0)
    return Decision(entry._replace(needs_consent=entry.needs_consent and not may_erase))


def withdraw(entry: Entry, seen: Seen, *, may_erase: bool) -> Decision:
    """Make its last scrub due."""
    needs_word = entry.state == ASSIGNED and owner_of(entry).needs_operators_word(entry)
    if (entry.needs_consent or needs_word) and not may_erase:
        raise ConsentError("its last scrub erases whatever is on it", "Allow its erasure.")
    if needs_word or (entry.state == CLEAN and (entry.exposed or entry.untouched)):
        entry = entry.becomes(DIRTY, "it is being decommissioned")
    return Decision(entry._replace(needs_consent=False))


def rebaseline(entry: Entry, seen: Seen, *, surveyed: Entry, versions: Sequence[str], may_differ: bool) -> Decision:
    """`surveyed` has the settings, the card and the firmware that are there now."""
    if entry.state == ASSIGNED:
        raise TenantError("a tenant has it, and may have changed its firmware", "Wait until the tenant has gone.")
    has_changed = surveyed.baseline != entry.baseline
    may_be_a_tenants = entry.is_unscrubbed or not entry.check_firmware
    if surveyed.check_firmware and not versions and (entry.suspicion or (has_changed and may_be_a_tenants)):
        cause = (
            entry.suspicion or f"since a tenant could change it, {firmware.changes(entry.baseline, surveyed.baseline)}"
        )
        raise AccelError(
            f"a rebaseline would accept firmware that is in doubt: {cause.partition('. ')[0]}",
            "Name the version that you accept, as accel_firmware_version or --version.",
        )
    settings = ("owner", "provider", "steps", "check_firmware", "versions", "grace")
    found = ("identity", "serial", "is_drive", "baseline", "fixed", "needs_consent")
    new = entry._replace(**{name: getattr(surveyed, name) for name in (*settings, *found)})
    if (
        new == entry
        and entry.state != QUARANTINED
        and not (may_differ or entry.suspicion or entry.past in (USED, UNPROVEN))
    ):
        return Decision(entry)
    if entry.suspicion or (has_changed and entry.baseline):
        earlier = entry.accepted or {"quarantine": None, "baseline": entry.baseline}
        new = new._replace(accepted={**earlier, "quarantine": entry.suspicion or earlier["quarantine"]})
    past = entry.past and surveyed.past
    return Decision(new.becomes(DIRTY, "rebaselined", attempts=0, suspicion=None, past=past))
