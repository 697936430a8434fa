"""Why a device is closed, and what an operator can do about it."""

from __future__ import annotations

import shlex

from .decision.operators import describe_hold
from .owners import owner_of
from .seen import Seen
from .states import ASSIGNED, DIRTY, QUARANTINED, SCRUBBING, Entry, Hold

_BY_ITSELF = "If this lasts, see `journalctl -u accel-scrub`."


def _tenancy(entry: Entry, seen: Seen) -> str:
    owner, retry = owner_of(entry), f"`accel-scrub retry {entry.address} --erase`"
    if entry.forgotten and owner.needs_operators_word(entry):
        return f"Placement has lost its tenant's allocation. Restore that or, once the tenant has gone, run {retry}."
    if owner.needs_operators_word(entry):
        return f"A tenant has it. Once that has gone and no domain is defined with it, run {retry}."
    if entry.grace_ends is not None and entry.grace_ends > seen.now:
        left = entry.grace_ends - seen.now
        return f"Its tenant seems to have gone. It is scrubbed in {left:.0f} s, unless that returns."
    ending = "its domain stops" if owner.ends_with_its_domain(entry) else "that guest is deleted"
    return f"A tenant has it. It is scrubbed when {ending}."


def _state(entry: Entry, seen: Seen) -> str | None:
    if entry.state == ASSIGNED:
        return _tenancy(entry, seen)
    if entry.state == QUARANTINED and entry.suspicion:
        restore = f" Or restore it, and run `accel-scrub retry {entry.address}`." if entry.baseline else ""
        return f"To accept its firmware, run `accel-scrub rebaseline {entry.address} --version VERSION`.{restore}"
    if entry.state == QUARANTINED:
        return f"Once the cause is put right, run `accel-scrub retry {entry.address}`."
    if entry.state == SCRUBBING:
        return "Wait for its scrub to end."
    if entry.waiting:
        return None
    if entry.state == DIRTY:
        return f"The service is due to scrub it. {_BY_ITSELF}"
    for sibling in seen.siblings:
        if not sibling.is_clean or sibling.held:
            return f"It opens together with {sibling.address}, on the same card."
    return None if entry.held or entry.offered else f"The service is due to open it. {_BY_ITSELF}"


def _unhold(entry: Entry, hold: Hold) -> str:
    named = [word for option in ("reason", "by") if hold[option] for word in (f"--{option}", str(hold[option]))]
    return shlex.join(["accel-scrub", "unhold", entry.address, *named])


def advice(entry: Entry, seen: Seen) -> list[str]:
    lines = [
        entry.incident and f"Incident: {entry.incident}. Look into it, then run `accel-scrub clear {entry.address}`.",
        _state(entry, seen),
        *(f"Held for {describe_hold(hold)}. To end that, run `{_unhold(entry, hold)}`." for hold in entry.holds),
    ]
    return [line for line in lines if line]
