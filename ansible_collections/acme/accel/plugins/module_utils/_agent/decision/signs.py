"""What follows from the host alone: a restart, a scrub that died, and who has had the device open."""

from __future__ import annotations

from ..owners import owner_of
from ..seen import UNWATCHED, Seen
from ..states import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING, Entry

MOST_ATTEMPTS = 3


def cut_short(entry: Entry) -> Entry:
    if entry.attempts >= MOST_ATTEMPTS:
        return entry.becomes(QUARANTINED, f"its scrub was cut short {entry.attempts} times")
    return entry.becomes(DIRTY, "its scrub was cut short")


def _after_restart(entry: Entry, seen: Seen) -> Entry:
    """Nothing watches a card while its host is down, and a crash fires no hook."""
    if entry.state == CLEAN and not entry.exposed:
        return entry.becomes(DIRTY, "the host has restarted", untouched=True)
    if entry.state == CLEAN or (entry.state == ASSIGNED and owner_of(entry).ends_with_its_domain(entry)):
        return entry.becomes(DIRTY, "the host has restarted")
    return entry.expecting(False)._replace(boot_id=seen.boot_id) if entry.state == ASSIGNED else entry


def _while_open(entry: Entry, seen: Seen) -> Entry:
    """Hot-plug fires no hook."""
    holder = max(seen.holders, key=lambda each: (each.domain is not None, each.domain != entry.tenant))
    # A guest may open the card's other functions first.
    is_taken = any(each.address == entry.address for each in seen.holders)
    if entry.state == CLEAN:
        return entry.given_to(holder.domain, f"found in {holder}", seen.boot_id, expected=not is_taken)
    if entry.state == ASSIGNED and holder.domain == entry.tenant:
        return entry.expecting(False) if is_taken else entry
    # libvirt itself may open it for the tenant, and a process that is ending no longer says whose it is.
    if holder.domain is None and (entry.expected or holder.is_ending):
        return entry
    if entry.state == DIRTY and holder.domain and holder.domain == entry.tenant:
        return entry.given_to(holder.domain, f"found in {holder}", seen.boot_id)
    whose = f"with the data of {entry.tenant}" if entry.tenant else "before its scrub"
    incident = entry.incident or f"{holder} opened it while it was {entry.state}, {whose}"
    entry = entry._replace(incident=incident, exposed=True, untouched=False)
    # What the intruder writes is a live tenant's data too.
    return entry.given_to(holder.domain, f"found in {holder}", seen.boot_id) if entry.state == DIRTY else entry


def _while_clean(entry: Entry, seen: Seen) -> Entry:
    if not seen.at_work and (seen.identity != entry.identity or not seen.on_vfio):
        return entry.becomes(DIRTY, "it has left its slot, or VFIO")
    if seen.mark is not None:
        entry = entry._replace(untouched=True) if seen.mark == UNWATCHED else entry._replace(exposed=True)
    # A hold puts these off, because a reset in the middle of a firmware update could ruin the card.
    if entry.exposed and not entry.held:
        return entry.given_to(None, "something had it open for a moment", seen.boot_id, exposed=False)
    if entry.untouched and not entry.held:
        return entry.becomes(DIRTY, "the service was stopped", untouched=True)
    for sibling in seen.siblings:
        if sibling.state == ASSIGNED:
            return entry.given_to(sibling.tenant, f"it goes with {sibling.address}", seen.boot_id, expected=True)
    return entry


def after_signs(entry: Entry, seen: Seen) -> Entry:
    if entry.state == SCRUBBING and not seen.at_work:
        entry = cut_short(entry)
    if entry.boot_id != seen.boot_id:
        entry = _after_restart(entry, seen)
    if entry.untouched and seen.mark not in (None, UNWATCHED):
        entry = entry._replace(untouched=False)
    # Our own work opens it too, but never as a domain.
    holders = [each for each in seen.holders if each.domain or not seen.at_work]
    if holders:
        return _while_open(entry, seen._replace(holders=holders))
    return _while_clean(entry, seen) if entry.state == CLEAN else entry
