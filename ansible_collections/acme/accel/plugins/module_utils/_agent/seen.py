"""One observation of the host, as far as it concerns one device."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._host.libvirt.guests import Guest
    from .._host.pci.holders import Holder
    from ..cloud.placement import Provider
    from .states import Entry

# What the service can leave for whoever looks next.
OPENED, UNWATCHED = "opened", "unwatched"


class Cloud(NamedTuple):
    provider: Provider | None
    tenant_is_allocated_here: bool = False
    has_this_baseline: bool | None = None
    """None where the provider keeps no baseline."""
    refusal: str | None = None
    """Why the host may not write to the provider."""


class Seen(NamedTuple):
    boot_id: str
    now: float
    identity: str
    on_vfio: bool
    at_work: bool = False
    """A scrub or a survey of ours has the device."""
    mark: str | None = None
    siblings: Sequence[Entry] = ()
    """The other enrolled functions of its card."""
    holders: Sequence[Holder] = ()
    # These cost more, and are None until the decision asks for them.
    cloud: Cloud | None = None
    guests: Sequence[Guest] | None = None
    hook_fault: str | None = None
    """Empty if libvirt calls the hook."""

    def guest(self, uuid: str | None) -> Guest | None:
        return next((each for each in self.guests or () if each.uuid == uuid), None)

    def is_running(self, uuid: str | None) -> bool:
        guest = self.guest(uuid)
        return bool(guest and guest.running)

    def defined_with(self, address: str) -> list[str]:
        """The domains that have any function of that card."""
        return [each.uuid for each in self.guests or () if each.has_card_of(address)]
