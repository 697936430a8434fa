"""Who hands a device to tenants: how its tenancies are seen, and where it is opened and closed."""

from __future__ import annotations

from ..states import Entry
from .base import Owner
from .cyborg import Cyborg
from .libvirt import Libvirt
from .nova import Nova

OWNERS: dict[str, Owner] = {owner.NAME: owner for owner in (Nova(), Cyborg(), Libvirt())}


def owner_of(entry: Entry) -> Owner:
    return OWNERS[entry.owner]


def owner_with(provider: str) -> Owner:
    """For when the ledger is lost, and only the provider's name is left."""
    return OWNERS[Cyborg.NAME if provider.startswith(Cyborg.UNDER) else Nova.NAME]


def in_placement(name: str) -> bool:
    """An owner that only Placement knows of is there too."""
    return name not in OWNERS or OWNERS[name].in_placement
