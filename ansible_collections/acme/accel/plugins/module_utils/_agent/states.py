"""A device's states, and the rules for moving between them. Nothing here reads or writes anything.

enrol → dirty → scrubbing → clean → assigned → dirty
                    └→ quarantined
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Union

if TYPE_CHECKING:
    from .._host.libvirt.guests import Guest
    from .._host.pci.holders import Holder
    from ..cloud.placement import Provider

DIRTY, SCRUBBING, CLEAN, ASSIGNED, QUARANTINED = "dirty", "scrubbing", "clean", "assigned", "quarantined"
# Only in the history: such a device has no entry.
DECOMMISSIONED = "decommissioned"
NOVA, CYBORG, LIBVIRT = OWNERS = ("nova", "cyborg", "libvirt")
MOST_ATTEMPTS = 3

Step = Union[str, dict[str, dict[str, Any]]]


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
    state: str = DIRTY
    reason: str = "newly enrolled"
    tenant: str | None = None
    held: bool = False
    boot_id: str | None = None
    """The boot in which it became clean or was last handed over."""
    provider_version: str | None = None
    """As read before the scrub. Only that version may be opened."""
    attempts: int = 0
    offered: bool = False
    waiting: str | None = None
    revision: int = 0
    fixed: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """What each method found at enrolment, and keeps to."""
    serial: str | None = None
    is_drive: bool = False
    needs_consent: bool = False
    """Nobody has said yet that what was on this drive may be erased."""

    @property
    def ends_with_its_domain(self) -> bool:
        return self.owner == LIBVIRT and not self.is_drive

    def becomes(self, state: str, reason: str, **changes: Any) -> Entry:
        return self._replace(state=state, reason=reason, offered=False, waiting=None, **changes)

    def given_to(self, tenant: str | None, reason: str, boot_id: str) -> Entry:
        return self.becomes(ASSIGNED, reason, tenant=tenant, boot_id=boot_id)


def in_boot(entry: Entry, boot_id: str) -> Entry:
    """Nothing watches a card while its host is down, and a crash fires no hook."""
    if entry.boot_id != boot_id and (entry.state == CLEAN or (entry.state == ASSIGNED and entry.ends_with_its_domain)):
        return entry.becomes(DIRTY, "the host has restarted")
    return entry


def refusal(entry: Entry, domain: str, identity: str) -> str | None:
    """Why the domain may not have the device."""
    if identity != entry.identity:
        return "is not the card that was enrolled"
    if entry.state == ASSIGNED:
        return None if entry.tenant == domain else "has not been scrubbed since its last tenant"
    if entry.state != CLEAN:
        return f"is {entry.state}"
    return "is held for maintenance" if entry.held else None


def after_looking_at_host(entry: Entry, identity: str, holders: list[Holder], was_used: bool, boot_id: str) -> Entry:
    """The caller has the device's lock, so a scrub that is on record has died."""
    if entry.state == SCRUBBING:
        if entry.attempts >= MOST_ATTEMPTS:
            return entry.becomes(QUARANTINED, f"its scrub was cut short {entry.attempts} times")
        entry = entry.becomes(DIRTY, "its scrub was cut short")
    entry = in_boot(entry, boot_id)
    if holders and entry.state != QUARANTINED:
        # Hot-plug fires no hook.
        domain = next((holder.domain for holder in holders if holder.domain), None)
        if entry.state != ASSIGNED or domain not in (None, entry.tenant):
            return entry.given_to(domain, f"found in {holders[0]}", boot_id)
    elif entry.state == CLEAN and identity != entry.identity:
        return entry.becomes(DIRTY, "it has left its slot, or VFIO")
    elif entry.state == CLEAN and was_used and not entry.held:
        # A hold puts this off, because a reset in the middle of a firmware update could ruin the card.
        needs_operators_word = entry.is_drive and entry.owner == LIBVIRT
        return entry.becomes(ASSIGNED if needs_operators_word else DIRTY, "something had it open for a moment")
    elif entry.state == ASSIGNED and entry.ends_with_its_domain and entry.tenant is None:
        return entry.becomes(DIRTY, "the process that had it has let go")
    return entry


def after_looking_at_placement(entry: Entry, provider: Provider) -> Entry:
    """Closed, free and changed since the scrub: it was claimed, and the build may have failed before any hook."""
    claimed = provider.closed and not provider.consumers and provider.version != entry.provider_version
    if entry.state == CLEAN and claimed and not entry.held and provider.adopted:
        return entry.becomes(DIRTY, "its provider was reserved after the scrub")
    return entry


def may_be_open(entry: Entry, provider: Provider) -> bool:
    return entry.state == CLEAN and not entry.held and provider.adopted


def claim_in_libvirt(entry: Entry, guests: Iterable[Guest], tenant_is_allocated_here: bool) -> str | None:
    """What still ties a device with no allocation and no holder to a tenant."""
    running_without_it = False
    for guest in guests:
        if entry.address in guest.addresses:
            return f"domain {guest.uuid} is defined with it"
        running_without_it |= guest.running and guest.uuid == entry.tenant
    # Nova undefines a domain for a moment during a hard reboot.
    if tenant_is_allocated_here and not running_without_it:
        return f"its tenant, {entry.tenant}, still has an allocation on this host"
    return None
