"""The few Placement calls that the collection makes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from .api import Api

# The newest version at which an allocation needs no consumer type, which Nova's do not have.
MICROVERSION = "1.37"
ONE_TIME_USE = "HW_PCI_ONE_TIME_USE"
NOVA_MANAGED = "COMPUTE_MANAGED_PCI_DEVICE"
COMPUTE_NODE = "COMPUTE_NODE"
# With an entry's name after them. They differ, so that no alias finds Cyborg's devices, and no profile Nova's.
ALIAS_TRAIT, PROFILE_TRAIT = "CUSTOM_ACCEL_ALIAS_", "CUSTOM_ACCEL_PROFILE_"
# In a device_spec, in place of the alias's trait, which the provider then gets by its UUID.
BY_UUID = "CUSTOM_ACCEL_BY_UUID"


@dataclass(frozen=True)
class Provider:
    uuid: str
    name: str
    root: str
    generation: int
    inventories: dict[str, dict[str, Any]]
    traits: frozenset[str]
    consumers: dict[str, dict[str, int]]
    """What each has allocated here."""

    @property
    def closed(self) -> bool:
        return all(inventory["reserved"] >= inventory["total"] for inventory in self.inventories.values())

    @property
    def adopted(self) -> bool:
        """It may be opened: Nova has it with one_time_use, or it is Cyborg's and has been gated."""
        return (ONE_TIME_USE in self.traits or self.gated) and bool(self.inventories)

    @property
    def gated(self) -> bool:
        """It is Cyborg's, and was closed when it got its entry's trait."""
        return any(trait.startswith(PROFILE_TRAIT) for trait in self.traits)

    @property
    def from_inventory(self) -> bool:
        """Nova reports it through an entry that acme.accel wrote."""
        return BY_UUID in self.traits or any(trait.startswith(ALIAS_TRAIT) for trait in self.traits)

    @property
    def remade(self) -> bool:
        """Nova has made it anew, with a UUID that gets no alias's trait."""
        return BY_UUID in self.traits and not any(trait.startswith(ALIAS_TRAIT) for trait in self.traits)

    @property
    def resource_class(self) -> str | None:
        return next(iter(self.inventories), None)

    @property
    def quarantined(self) -> bool:
        """Its host's mark, which outlasts the ledger. Nova keeps the field, and no such step can be allocated."""
        return any(each.get("step_size", 1) > each["total"] for each in self.inventories.values())

    def inventories_if(self, closed: bool, quarantined: bool | None = None) -> dict[str, dict[str, Any]]:
        """Every other field is copied: if one differs from Nova's, Nova rewrites them all, and that opens it."""
        inventories = {
            name: {**inventory, "reserved": inventory["total"] if closed else 0}
            for name, inventory in self.inventories.items()
        }
        for inventory in [] if quarantined is None else inventories.values():
            inventory["step_size"] = inventory["total"] + 1 if quarantined else 1
        return inventories

    @property
    def version(self) -> str:
        """Changes with every new allocation and every write, and when the provider is made anew."""
        return f"{self.uuid}/{self.generation}"


def name_in_trait(name: str) -> str:
    return re.sub(r"[^A-Z0-9]+", "_", name.upper())


class Placement(Api):
    NAME, VERSION = "Placement", f"placement {MICROVERSION}"

    def search(self, **query: str) -> list[dict[str, Any]]:
        return list(self.call("GET", f"/resource_providers?{urlencode(query)}")["resource_providers"])

    def read(self, summary: dict[str, Any]) -> Provider:
        path = f"/resource_providers/{summary['uuid']}"
        # The generation first: whatever happens after it makes a later write with it fail.
        inventories = self.call("GET", f"{path}/inventories")
        allocations = self.call("GET", f"{path}/allocations")["allocations"]
        return Provider(
            uuid=summary["uuid"],
            name=summary["name"],
            root=summary["root_provider_uuid"],
            generation=inventories["resource_provider_generation"],
            inventories=inventories["inventories"],
            traits=frozenset(self.call("GET", f"{path}/traits")["traits"]),
            consumers={consumer: held["resources"] for consumer, held in allocations.items()},
        )

    def classes_of(self, uuid: str) -> dict[str, int]:
        inventories = self.call("GET", f"/resource_providers/{uuid}/inventories")["inventories"]
        return {name: inventory["total"] for name, inventory in inventories.items()}

    def is_allocated(self, uuid: str) -> bool:
        return bool(self.call("GET", f"/resource_providers/{uuid}/allocations")["allocations"])

    def allocations_of(self, consumer: str) -> dict[str, Any]:
        return dict(self.call("GET", f"/allocations/{quote(consumer, safe='')}"))

    def traits_in_use(self, prefix: str) -> list[str]:
        return sorted(self.call("GET", f"/traits?name=startswith:{prefix}&associated=true")["traits"])

    def put(self, uuid: str, generation: int, part: str, value: Any) -> None:
        self.call(
            "PUT", f"/resource_providers/{uuid}/{part}", {"resource_provider_generation": generation, part: value}
        )

    def set_closed(self, provider: Provider, closed: bool) -> None:
        self.put(provider.uuid, provider.generation, "inventories", provider.inventories_if(closed))
