"""The few Placement calls that the collection makes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from ..errors import AccelError

# The newest version at which an allocation needs no consumer type, which Nova's do not have.
MICROVERSION = "1.37"
ONE_TIME_USE = "HW_PCI_ONE_TIME_USE"
NOVA_MANAGED = "COMPUTE_MANAGED_PCI_DEVICE"


class ConflictError(AccelError):
    """Someone else wrote first. Look again: a blind retry would defeat the generation check."""


@dataclass(frozen=True)
class Provider:
    uuid: str
    name: str
    root: str
    generation: int
    inventories: dict[str, dict[str, Any]]
    traits: frozenset[str]
    consumers: frozenset[str]

    @property
    def closed(self) -> bool:
        return all(inventory["reserved"] >= inventory["total"] for inventory in self.inventories.values())

    @property
    def adopted(self) -> bool:
        """Nova manages it through an entry with one_time_use, and so closes it again for each tenant."""
        return ONE_TIME_USE in self.traits and bool(self.inventories)

    @property
    def version(self) -> str:
        """Changes with every new allocation and every write, and when the provider is made anew."""
        return f"{self.uuid}/{self.generation}"


def provider_name(hypervisor: str, address: str) -> str:
    """Nova's own name for a PCI device's provider. It attaches no device for any other."""
    return f"{hypervisor}_{address.upper()}"


class Placement:
    def __init__(self, adapter: Any) -> None:
        """`adapter` is keystoneauth's: openstacksdk's own calls cannot reserve a whole inventory."""
        self._adapter = adapter

    def call(self, method: str, path: str, body: Any = None) -> Any:
        from keystoneauth1.exceptions import ClientException

        headers = {"OpenStack-API-Version": f"placement {MICROVERSION}", "Accept": "application/json"}
        try:
            response = self._adapter.request(path, method, json=body, headers=headers, raise_exc=False, redirect=False)
        except ClientException as error:
            raise AccelError(f"Placement cannot be asked: {error}", "Check the cloud's settings.") from error
        status = response.status_code
        try:
            answer = response.json() if response.content else {}
            if status < 300:
                return answer
            detail = " ".join(answer["errors"][0]["detail"].split())
        except (ValueError, LookupError, TypeError):
            detail = "its answer is not Placement's"
        cause = f"Placement answered {method} {path} with HTTP {status}: {detail}"
        if status == 409:
            raise ConflictError(cause, "Run again.")
        if status in (401, 403):
            raise AccelError(cause, "Check the credential, its roles and Placement's policy.")
        raise AccelError(cause, "Check the cloud's settings and Placement's log.")

    def search(self, **query: str) -> list[dict[str, Any]]:
        return list(self.call("GET", f"/resource_providers?{urlencode(query)}")["resource_providers"])

    def read(self, summary: dict[str, Any]) -> Provider:
        path = f"/resource_providers/{summary['uuid']}"
        # The generation first: whatever happens after it makes a later write with it fail.
        inventories = self.call("GET", f"{path}/inventories")
        return Provider(
            uuid=summary["uuid"],
            name=summary["name"],
            root=summary["root_provider_uuid"],
            generation=inventories["resource_provider_generation"],
            inventories=inventories["inventories"],
            traits=frozenset(self.call("GET", f"{path}/traits")["traits"]),
            consumers=frozenset(self.call("GET", f"{path}/allocations")["allocations"]),
        )

    def find(self, name: str) -> Provider | None:
        return next(map(self.read, self.search(name=name)), None)

    def is_allocated(self, uuid: str) -> bool:
        return bool(self.call("GET", f"/resource_providers/{uuid}/allocations")["allocations"])

    def has_allocation_in_tree(self, consumer: str, root: str) -> bool:
        allocations = self.call("GET", f"/allocations/{quote(consumer, safe='')}")["allocations"]
        return bool(allocations) and any(each["uuid"] in allocations for each in self.search(in_tree=root))

    def put_inventories(self, uuid: str, generation: int, inventories: dict[str, dict[str, Any]]) -> None:
        body = {"resource_provider_generation": generation, "inventories": inventories}
        self.call("PUT", f"/resource_providers/{uuid}/inventories", body)

    def set_closed(self, provider: Provider, closed: bool) -> None:
        """Every other field is copied: if one differs from Nova's, Nova rewrites them all, and that opens it."""
        inventories = {
            name: {**inventory, "reserved": inventory["total"] if closed else 0}
            for name, inventory in provider.inventories.items()
        }
        self.put_inventories(provider.uuid, provider.generation, inventories)
