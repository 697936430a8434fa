"""Whose a provider is, and the aggregate that tells each owner's apart."""

from __future__ import annotations

import re
import uuid
from collections.abc import Collection, Iterable

from .._core.owners import CYBORG, NOVA, has_cyborgs_uuid
from .placement import NOVA_MANAGED, Placement

UNKNOWN = "unknown"
OWNER_TRAIT = "CUSTOM_OWNER_"
_NOVAS_OWN_NAME = re.compile(r"_[0-9A-F]{4,}:[0-9A-F]{2}:[0-9A-F]{2}\.[0-7]|_pci(_[0-9a-f]+){4}")


def aggregate_of(owner: str) -> str:
    """Operators' queries hold these, so they never change."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"acme.accel:owner:{owner}"))


def owner_of(name: str, provider_uuid: str, traits: Collection[str], hypervisor: str) -> str:
    if "OWNER_CYBORG" in traits or has_cyborgs_uuid(name, provider_uuid):
        return CYBORG
    if "OWNER_NOVA" in traits or NOVA_MANAGED in traits:
        return NOVA
    for trait in sorted(traits):
        if trait.startswith(OWNER_TRAIT):
            return trait.removeprefix(OWNER_TRAIT).lower()
    return NOVA if name.startswith(hypervisor) and _NOVAS_OWN_NAME.fullmatch(name, len(hypervisor)) else UNKNOWN


def members(placement: Placement, owner: str, **query: str) -> set[str]:
    return {each["uuid"] for each in placement.search(member_of=aggregate_of(owner), **query)}


def has_other_owners(placement: Placement, owners_here: Iterable[str]) -> bool:
    """Whether the cloud has more than Nova."""
    return bool(
        set(owners_here) - {NOVA}
        or placement.traits_in_use("OWNER_CYBORG")
        or placement.traits_in_use(OWNER_TRAIT)
        or members(placement, NOVA)
        or members(placement, CYBORG)
    )


def join(placement: Placement, provider_uuid: str, owner: str) -> None:
    found = placement.call("GET", f"/resource_providers/{provider_uuid}/aggregates")
    aggregates = sorted({*found["aggregates"], aggregate_of(owner)})
    placement.put(provider_uuid, found["resource_provider_generation"], "aggregates", aggregates)
