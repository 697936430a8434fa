"""libvirt alone. Memory is its tenant's until the domain stops, and a drive until an operator says otherwise."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.owners import LIBVIRT
from .base import Claim, Owner

if TYPE_CHECKING:
    from ..seen import Cloud, Seen
    from ..states import Entry


class Libvirt(Owner):
    NAME = LIBVIRT
    END_OF_TENANCY = "its domain stopped"
    in_placement = False

    def provider_for(self, hypervisor: str, address: str) -> None:
        return None

    def obstacle(self, entry: Entry, cloud: Cloud) -> None:
        return None

    def ends_with_its_domain(self, entry: Entry) -> bool:
        return not entry.is_drive

    def needs_operators_word(self, entry: Entry) -> bool:
        return entry.is_drive

    def needs_guests(self, entry: Entry) -> bool:
        # No more than it must: a hook that waits for this scrub keeps libvirt from answering.
        return entry.tenant is not None and (entry.expected or not (entry.is_drive or entry.vacated_at is not None))

    def claim(self, entry: Entry, seen: Seen) -> Claim | None:
        return Claim() if entry.is_drive or seen.is_running(entry.tenant) else None
