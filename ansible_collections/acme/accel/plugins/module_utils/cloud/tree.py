"""One compute node in Placement, with the providers of its devices, whoever made them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .._core.owners import CYBORG, NOVA, has_cyborgs_uuid, provider_name
from ..errors import AccelError
from .owners import owner_of
from .placement import Placement, Provider

_ADDRESS = re.compile(r"(?<![0-9a-f])([0-9a-f]{4,})[:_]([0-9a-f]{2})[:_]([0-9a-f]{2})[._]([0-7])(?![0-9a-f])")


@dataclass(frozen=True)
class Child:
    provider: Provider
    address: str | None
    owner: str


@dataclass(frozen=True)
class Tree:
    node: Provider
    devices: dict[str, Provider]
    """Nova's PCI providers, and those that wait for it to adopt them, by address."""
    others: list[Child]
    """Other services' providers, and Nova's for mediated devices."""

    @property
    def hypervisor(self) -> str:
        return self.node.name

    @property
    def root(self) -> str:
        return self.node.uuid

    @property
    def children(self) -> list[Child]:
        return [*(Child(provider, address, NOVA) for address, provider in sorted(self.devices.items())), *self.others]

    @property
    def cyborgs(self) -> dict[str, Provider]:
        """By address."""
        return {child.address: child.provider for child in self.others if child.address and child.owner == CYBORG}

    @property
    def uuids(self) -> dict[str, str]:
        return {address: provider.uuid for address, provider in self.devices.items()}

    def named_for(self, address: str) -> Provider | None:
        name = provider_name(self.hypervisor, address)
        return next((child.provider for child in self.children if child.provider.name == name), None)


def address_in(name: str) -> str | None:
    found = _ADDRESS.findall(name.lower())
    return "{}:{}:{}.{}".format(*found[-1]) if found else None


def _is_root(summary: dict[str, Any]) -> bool:
    return not summary["parent_provider_uuid"] and not address_in(summary["name"])


def full_names(placement: Placement) -> dict[str, str]:
    """By each short name that fits one compute node alone. To find one takes the same listing as to find all."""
    fitting: dict[str, list[str]] = {}
    for root in filter(_is_root, placement.search()):
        fitting.setdefault(root["name"].partition(".")[0], []).append(root["name"])
    return {short: name for short, (name, *others) in fitting.items() if not others and name != short}


def _find_root(placement: Placement, hypervisor: str) -> dict[str, Any] | None:
    """Nova may know the host by its full or its short name."""
    short, dot, _ = hypervisor.partition(".")
    found = [each for name in dict.fromkeys([hypervisor, short]) for each in placement.search(name=name)]
    if not found and not dot:
        found = [each for each in placement.search() if each["name"].startswith(f"{short}.")]
    roots = list(filter(_is_root, found))
    if len(roots) > 1:
        raise AccelError(
            f"Placement has both {' and '.join(root['name'] for root in roots)}",
            "Delete the one that Nova no longer uses or, if they are two servers, give each its full name.",
        )
    return roots[0] if roots else None


def read_tree(placement: Placement, hypervisor: str) -> Tree | None:
    root = _find_root(placement, hypervisor)
    if root is None:
        return None
    tree = Tree(placement.read(root), {}, [])
    for summary in sorted(placement.search(in_tree=tree.root), key=lambda each: each["name"]):
        name, address = summary["name"], address_in(summary["name"])
        if address or has_cyborgs_uuid(name, summary["uuid"]):
            provider = placement.read(summary)
            owner = owner_of(name, provider.uuid, provider.traits, tree.hypervisor)
            if address and owner == NOVA and name == provider_name(tree.hypervisor, address):
                tree.devices[address] = provider
            else:
                tree.others.append(Child(provider, address, owner))
    return tree


def require_tree(placement: Placement, hypervisor: str) -> Tree:
    tree = read_tree(placement, hypervisor)
    if tree is None:
        raise AccelError("Placement has no compute node of this name", "Deploy nova-compute, and run again.")
    return tree


def _describe_child(child: Child) -> dict[str, Any]:
    provider = child.provider
    return {
        "address": child.address,
        "name": provider.name,
        "uuid": provider.uuid,
        "owner": child.owner,
        "resource_class": provider.resource_class,
        "total": sum(inventory["total"] for inventory in provider.inventories.values()),
        "reserved": sum(inventory["reserved"] for inventory in provider.inventories.values()),
        "used": sum(sum(held.values()) for held in provider.consumers.values()),
        "traits": sorted(provider.traits),
        "state": "allocated" if provider.consumers else "closed" if provider.closed else "open",
        "adopted": provider.adopted,
        "remade": provider.remade,
        "scrubbed": provider.adopted and (provider.from_inventory or provider.gated),
        "consumers": sorted(provider.consumers),
    }


def describe(tree: Tree | None) -> dict[str, Any]:
    if tree is None:
        return {"hypervisor": None, "node": None, "providers": [], "other_providers": []}
    children = [_describe_child(child) for child in tree.children]
    totals = {name: inventory["total"] for name, inventory in tree.node.inventories.items()}
    return {
        "hypervisor": tree.hypervisor,
        "node": {"uuid": tree.root, "totals": totals, "traits": sorted(tree.node.traits)},
        "providers": children[: len(tree.devices)],
        "other_providers": children[len(tree.devices) :],
    }
