"""What libvirt's hook asks: a domain starts, or has stopped."""

from __future__ import annotations

from ..owners import owner_of
from ..seen import Seen
from ..states import ASSIGNED, CLEAN, DIRTY, SCRUBBING, UNPROVEN, Entry
from .actions import REFUSE, WAIT, Decision


def may_return(entry: Entry, seen: Seen, domain: str) -> bool:
    """Its tenancy seemed over, but no scrub has begun."""
    owner = owner_of(entry)
    has_left = (entry.state, entry.reason, entry.tenant) == (DIRTY, owner.END_OF_TENANCY, domain)
    return has_left and owner.in_placement and not (entry.attempts or entry.exposed or seen.at_work)


def _refusal(entry: Entry, seen: Seen, domain: str) -> str | None:
    if seen.identity != entry.identity:
        return "is not the card that was enrolled"
    if entry.is_with(domain):
        return "has been opened by something other than its tenant" if entry.exposed else None
    if entry.state == ASSIGNED:
        return "has not been scrubbed since its last tenant" if entry.tenant else "has been opened since its scrub"
    if entry.state != CLEAN:
        return f"is {entry.state}"
    return f"is held for {entry.holds[0]['reason']}" if entry.held else None


def _will_be_ready(entry: Entry, domain: str) -> bool:
    """libvirt answers nobody while its hook waits, so this must be a scrub that needs no word from libvirt."""
    owner = owner_of(entry)
    if entry.state == SCRUBBING:
        return not owner.in_placement or entry.tenant == domain
    is_leaving = entry.state == ASSIGNED and (entry.tenant is None or entry.vacated_at is not None)
    is_due = entry.state == DIRTY and entry.past != UNPROVEN
    return owner.ends_with_its_domain(entry) and not entry.held and (is_leaving or is_due)


def start(entry: Entry, seen: Seen, *, domain: str, names_it: bool, names_its_card: bool) -> Decision:
    if names_it and may_return(entry, seen, domain):
        entry = entry.given_to(domain, "its tenant has returned", seen.boot_id)
    refusal = _refusal(entry, seen, domain)
    # A domain gets a whole card or none of it, unless it has a part already.
    needs_it = names_it or (names_its_card and not any(each.is_with(domain) for each in seen.siblings))
    if not needs_it and (refusal or not entry.is_with(domain)):
        return Decision(entry)
    if refusal:
        return Decision(entry, WAIT if _will_be_ready(entry, domain) else REFUSE, refusal)
    if seen.at_work and needs_it:
        return Decision(entry, WAIT, "is being rebaselined")
    # Even if its XML lacks the device: Nova resumes a guest without it, and then plugs it in.
    if entry.is_with(domain):
        return Decision(entry.expecting(True))
    return Decision(entry.given_to(domain, "its domain started", seen.boot_id, expected=True))


def stop(entry: Entry, seen: Seen, *, domain: str) -> Decision:
    """This also comes with a reboot, and for a domain that was refused."""
    if not entry.is_with(domain):
        return Decision(entry)
    entry = entry.expecting(False)
    owner = owner_of(entry)
    if not owner.ends_with_its_domain(entry):
        return Decision(entry)
    return Decision(entry._replace(vacated_at=seen.now) if entry.grace else entry.becomes(DIRTY, owner.END_OF_TENANCY))
