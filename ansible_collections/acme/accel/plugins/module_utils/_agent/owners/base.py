"""What every owner has. The rules here are those of an owner that allocates its devices in Placement."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..seen import Cloud, Seen
    from ..states import Entry


class Claim:
    """What still ties a device that nothing has open to its tenant."""

    def __init__(self, obstacle: str | None = None, ends_in_placement: bool = False) -> None:
        self.obstacle = obstacle
        self.ends_in_placement = ends_in_placement


class Owner:
    NAME: str
    END_OF_TENANCY = "its tenant has gone"
    NO_PROVIDER: str
    NOT_ADOPTED: str
    in_placement = True
    makes_providers_open = False
    """Whether only the hook guards a device at first."""

    def provider_for(self, hypervisor: str, address: str) -> str | None:
        """What the ledger keeps, to find the provider by."""
        raise NotImplementedError

    def hypervisor_in(self, provider: str) -> str:
        raise NotImplementedError

    def is_provider(self, summary: dict[str, Any], provider: str, address: str) -> bool:
        raise NotImplementedError

    def obstacle(self, entry: Entry, cloud: Cloud) -> str | None:
        if cloud.provider is None:
            return self.NO_PROVIDER.format(entry.provider)
        return None if cloud.provider.adopted else self.NOT_ADOPTED

    def ends_with_its_domain(self, entry: Entry) -> bool:
        return False

    def needs_operators_word(self, entry: Entry) -> bool:
        """Whether nothing that the host can see shows that its tenant has gone."""
        return entry.is_drive and entry.forgotten

    def needs_guests(self, entry: Entry) -> bool:
        return True

    def claim(self, entry: Entry, seen: Seen) -> Claim | None:
        assert seen.cloud
        assert seen.cloud.provider
        is_allocated = bool(seen.cloud.provider.consumers)
        tenant, defined = seen.guest(entry.tenant), seen.defined_with(entry.address)
        if defined:
            # A card's other functions need no allocation of their own.
            is_usual = is_allocated or entry.forgotten or bool(seen.siblings)
            return Claim(None if is_usual else f"domain {defined[0]} is defined with it")
        # While the tenant's domain is there and stopped, its removal is the event to wait for.
        needs_polling = tenant is None or tenant.running
        if is_allocated:
            return Claim(ends_in_placement=needs_polling)
        # Nova undefines a domain for a moment during a hard reboot.
        if seen.cloud.tenant_is_allocated_here and not seen.is_running(entry.tenant):
            return Claim(f"its tenant, {entry.tenant}, still has an allocation on this host", needs_polling)
        return None
