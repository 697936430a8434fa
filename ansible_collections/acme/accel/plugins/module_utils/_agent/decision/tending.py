"""What the service asks: the next step that takes a device towards "open"."""

from __future__ import annotations

from ..firmware import version_of
from ..owners import owner_of
from ..seen import Cloud, Seen
from ..states import ASSIGNED, CLEAN, DIRTY, QUARANTINED, UNPROVEN, USED, VOUCHED, Entry
from .actions import ASK_HOOK, ASK_LIBVIRT, ASK_PLACEMENT, CLOSE, NOTHING, OPEN, POLL, SCRUB, Decision
from .domains import may_return

TIME_TO_PLUG_IN = 300
_CHECK_IT = "Check its firmware, then rebaseline it with the version that you accept."
_REMADE = "Nova has made its provider anew, so no alias finds it. Run acme.accel.site."
_VOUCH = "Declare its `firmware_version`, or check it and run acme.accel.scrub with -e accel_scrub_state=rebaselined."


def _after_its_past(entry: Entry, cloud: Cloud) -> Entry:
    """A new ledger trusts the firmware that it finds, so what is kept off the host must agree."""
    was_quarantined = bool(cloud.provider and cloud.provider.quarantined)
    doubt = None
    if entry.check_firmware and cloud.has_this_baseline is False:
        doubt = "its firmware differs from what its provider has on record"
    elif was_quarantined:
        doubt = "it was quarantined before this ledger was made"
    if doubt and entry.past == VOUCHED:
        return entry._replace(past=None, accepted={"quarantine": doubt, "baseline": {}})
    if doubt and (cloud.has_this_baseline or not entry.check_firmware):
        return entry.becomes(QUARANTINED, doubt, past=None)
    if doubt:
        # Without the baseline that it was found with, which a retry would match.
        doubt += f", and is at {version_of(entry.baseline)}"
        return entry.becomes(QUARANTINED, f"{doubt}. {_CHECK_IT}", past=None, suspicion=doubt, baseline={})
    is_proven = cloud.has_this_baseline or entry.versions or not entry.check_firmware
    return entry._replace(past=UNPROVEN if entry.past in (USED, UNPROVEN) and not is_proven else None)


def _after_placement(entry: Entry, seen: Seen, cloud: Cloud) -> Entry:
    provider = cloud.provider
    if entry.state == DIRTY and entry.past:
        return _after_its_past(entry, cloud)
    if provider is None:
        return entry
    if entry.state == ASSIGNED and provider.consumers:
        is_lost = entry.forgotten and entry.tenant not in provider.consumers
        return entry._replace(was_allocated=True, forgotten=is_lost, vacated_at=None)
    # Nova stops a guest before it frees its allocation, and the holders were read after the provider.
    if entry.state == ASSIGNED and entry.tenant and any(each.domain == entry.tenant for each in seen.holders):
        return entry._replace(forgotten=entry.forgotten or entry.was_allocated or entry.is_drive)
    # Closed, free and changed since the scrub: it was claimed, and the build may have failed before any hook.
    claimed = provider.closed and not provider.consumers and provider.version != entry.provider_version
    if entry.state == CLEAN and claimed and not any(each.held for each in (entry, *seen.siblings)) and provider.adopted:
        return entry.becomes(DIRTY, "its provider was reserved after the scrub")
    return entry


def _is_over(entry: Entry, seen: Seen) -> bool:
    if entry.state != ASSIGNED:
        return True
    has_waited = entry.boot_id == seen.boot_id and entry.grace_ends is not None and entry.grace_ends <= seen.now
    return has_waited and not owner_of(entry).needs_operators_word(entry)


def _after_libvirt(entry: Entry, seen: Seen) -> Entry:
    tenant = seen.guest(entry.tenant)
    # Nova undefines a domain before it frees its allocation, and the domains were read after the provider.
    is_free = seen.cloud and seen.cloud.provider and not seen.cloud.provider.consumers
    if entry.is_drive and is_free and tenant and entry.address in tenant.addresses:
        entry = entry._replace(forgotten=True)
    if not entry.expected or (tenant and tenant.paused):
        return entry
    # The hook records a stop, unless the disk is full just then.
    if not seen.is_running(entry.tenant) or seen.now >= (entry.expected_until or seen.now + 1):
        return entry.expecting(False)
    return entry._replace(expected_until=entry.expected_until or seen.now + TIME_TO_PLUG_IN)


def _tend_tenancy(entry: Entry, seen: Seen) -> Decision:
    if seen.holders:
        return Decision(entry)
    owner = owner_of(entry)
    if seen.guests is None and owner.needs_guests(entry):
        return Decision(entry, ASK_LIBVIRT)
    entry = _after_libvirt(entry, seen)
    claim = owner.claim(entry, seen)
    if claim:
        return Decision(entry._replace(vacated_at=None), POLL if claim.ends_in_placement else NOTHING, claim.obstacle)
    if entry.vacated_at is None:
        entry = entry._replace(vacated_at=seen.now)
    if not all(_is_over(each, seen) for each in (entry, *seen.siblings)):
        return Decision(entry)
    return _tend_dirty(entry.becomes(DIRTY, owner.END_OF_TENANCY), seen)


def _tend_dirty(entry: Entry, seen: Seen) -> Decision:
    owner = owner_of(entry)
    if not owner.ends_with_its_domain(entry):
        if seen.guests is None:
            return Decision(entry, ASK_LIBVIRT)
        defined = seen.defined_with(entry.address)
        is_unused = entry.untouched and not entry.held and seen.identity == entry.identity
        # It may have written to the device while nothing watched. What another has touched never goes to it.
        if len(defined) == 1 and (is_unused or may_return(entry, seen, defined[0])):
            return Decision(entry.given_to(defined[0], "its domain is defined with it", seen.boot_id))
        if defined:
            return Decision(entry, why=f"domain {defined[0]} is defined with it. Undefine that, or take it from it.")
    if seen.cloud and seen.cloud.provider and seen.cloud.provider.consumers and not entry.untouched:
        return Decision(entry, POLL, "it is allocated, although it is dirty. Delete or move that guest.")
    obstacle = _obstacle_to_scrub(entry, seen)
    return Decision(entry, NOTHING if obstacle else SCRUB, obstacle)


def _obstacle_to_scrub(entry: Entry, seen: Seen) -> str | None:
    for sibling in seen.siblings:
        if sibling.state == ASSIGNED:
            return f"a tenant has {sibling.address}, on the same card"
    if entry.past == UNPROVEN:
        return f"this host may have had it before, and no record of its firmware is left. {_VOUCH}"
    if entry.past:
        return "its firmware has yet to be compared with what is kept off the host"
    if entry.needs_consent:
        cause = "it is a drive that has never been scrubbed, and may hold data"
        return f"{cause}. To erase it, run acme.accel.protect with -e accel_erase=SERVER:drives."
    return None


def _offer(entry: Entry, seen: Seen, cloud: Cloud) -> Decision:
    if not owner_of(entry).ends_with_its_domain(entry):
        if seen.guests is None:
            return Decision(entry, ASK_LIBVIRT)
        defined = seen.defined_with(entry.address)
        if len(defined) == 1:
            return tend(entry.given_to(defined[0], "its domain is defined with it", seen.boot_id), seen)
    provider = cloud.provider
    if provider and provider.consumers:
        return Decision(entry._replace(offered=True), POLL)
    if provider and (provider.closed or provider.quarantined):
        return Decision(entry, NOTHING if cloud.refusal else OPEN, cloud.refusal)
    is_hidden = provider and provider.remade
    return Decision(entry._replace(offered=True), why=_REMADE if is_hidden else None)


def _while_closed(entry: Entry, seen: Seen) -> Decision:
    if entry.state == ASSIGNED:
        return _tend_tenancy(entry, seen)
    if entry.state == DIRTY and not seen.at_work:
        return _tend_dirty(entry, seen)
    return Decision(entry, why=seen.hook_fault or None)


def tend(entry: Entry, seen: Seen) -> Decision:
    owner = owner_of(entry)
    if owner.in_placement and seen.cloud is None:
        return Decision(entry, ASK_PLACEMENT)
    cloud = seen.cloud or Cloud(None)
    obstacle, provider = owner.obstacle(entry, cloud), cloud.provider
    if not obstacle:
        entry = _after_placement(entry, seen, cloud)
    is_fit = entry.is_clean and not entry.held and all(each.is_clean and not each.held for each in seen.siblings)
    if is_fit and not obstacle:
        if seen.hook_fault is None:
            return Decision(entry, ASK_HOOK)
        if not seen.hook_fault:
            return _offer(entry, seen, cloud)
    is_unmarked = entry.state == QUARANTINED and provider and provider.inventories and not provider.quarantined
    if provider and (is_unmarked or not provider.closed) and not cloud.refusal:
        return Decision(entry, CLOSE)
    entry = entry._replace(offered=False)
    # A provider that cannot be closed is one more reason to scrub.
    decision = Decision(entry, why=obstacle) if obstacle else _while_closed(entry, seen)
    return decision._replace(why=decision.why or cloud.refusal)
