"""One host's device providers, made as Nova would make them, but closed."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..errors import AccelError, about
from ..waiting import wait_for
from .placement import NOVA_MANAGED, Placement, Provider, provider_name

ALIAS_TRAIT = "CUSTOM_ACCEL_ALIAS_"
_ADDRESS_SUFFIX = re.compile(r"_([0-9A-F]{4,}:[0-9A-F]{2}:[0-9A-F]{2}\.[0-7])$")


@dataclass(frozen=True)
class WantedProvider:
    address: str
    resource_class: str
    traits: frozenset[str]
    guests: frozenset[str]
    pooled: bool = False
    """It is Nova's pool of a device's virtual functions, which is never closed."""


@dataclass(frozen=True)
class Tree:
    hypervisor: str
    root: str
    devices: dict[str, Provider]
    """By PCI address."""


def read_tree(placement: Placement, hypervisor: str) -> Tree | None:
    """Nova may know the host by its full or its short name."""
    names = dict.fromkeys([hypervisor, hypervisor.partition(".")[0]])
    roots = [found for name in names for found in placement.search(name=name) if not found["parent_provider_uuid"]]
    if len(roots) > 1:
        raise AccelError(f"Placement has both {' and '.join(names)}", "Delete the one that Nova no longer uses.")
    if not roots:
        return None
    name, uuid = roots[0]["name"], roots[0]["uuid"]
    devices = {}
    for child in placement.search(in_tree=uuid):
        suffix = _ADDRESS_SUFFIX.search(child["name"])
        if suffix and child["name"] == provider_name(name, suffix[1]):
            devices[suffix[1].lower()] = placement.read(child)
    return Tree(name, uuid, devices)


def describe(address: str, provider: Provider) -> dict[str, Any]:
    return {
        "address": address,
        "name": provider.name,
        "uuid": provider.uuid,
        "resource_class": next(iter(provider.inventories), None),
        "traits": sorted(provider.traits),
        "state": "allocated" if provider.consumers else "closed" if provider.closed else "open",
        "adopted": provider.adopted,
        "scrubbed": provider.adopted and any(trait.startswith(ALIAS_TRAIT) for trait in provider.traits),
        "consumers": sorted(provider.consumers),
    }


def _require_tree(placement: Placement, hypervisor: str) -> Tree:
    tree = read_tree(placement, hypervisor)
    if tree is None:
        raise AccelError("Placement has no compute node of this name", "Deploy nova-compute, and run again.")
    return tree


def check_safe(tree: Tree, wanted: list[WantedProvider]) -> None:
    """Refuse what would keep nova-compute from starting, or a guest from being deleted."""
    for device in wanted:
        provider = tree.devices.get(device.address)
        if device.guests and not (provider and provider.consumers):
            raise AccelError(
                f"{device.address} is in guest {', '.join(sorted(device.guests))}, which has no allocation on it",
                "Nothing was changed. Such a host needs a reshape, which this release cannot do: move the guest off.",
            )
    for address in sorted(tree.devices.keys() - {device.address for device in wanted}):
        provider = tree.devices[address]
        if provider.consumers and any(trait.startswith(ALIAS_TRAIT) for trait in provider.traits):
            raise AccelError(
                f"{address} is allocated, but is no longer among the devices",
                "Nothing was changed. Keep it in the inventory until its guest is gone.",
            )


def _needs_closing(provider: Provider | None) -> bool:
    # Once Nova has adopted a provider, opening and closing it is the scrub service's business.
    return provider is None or not provider.inventories or not (provider.closed or provider.adopted)


def _is_adopted(provider: Provider | None, device: WantedProvider) -> bool:
    return provider is not None and (provider.adopted or device.pooled) and device.traits <= provider.traits


def _close(placement: Placement, tree: Tree, device: WantedProvider) -> None:
    provider = tree.devices.get(device.address)
    if provider and provider.inventories:
        placement.set_closed(provider, True)
        return
    if device.resource_class.startswith("CUSTOM_"):
        placement.call("PUT", f"/resource_classes/{device.resource_class}")
    if provider is None:
        name = provider_name(tree.hypervisor, device.address)
        if placement.search(name=name):
            raise AccelError(f"{name} exists outside this compute node's tree", "Delete that provider.")
        body = {"name": name, "parent_provider_uuid": tree.root}
        provider = placement.read(placement.call("POST", "/resource_providers", body))
    # With any other max_unit, Nova would rewrite the inventory on adoption, and open it.
    inventory = {"total": 1, "max_unit": 1, "reserved": 1}
    placement.put_inventories(provider.uuid, provider.generation, {device.resource_class: inventory})


def register(placement: Placement, hypervisor: str, wanted: list[WantedProvider], check_mode: bool) -> dict[str, Any]:
    tree = _require_tree(placement, hypervisor)
    check_safe(tree, wanted)
    to_close = [device for device in wanted if not device.pooled and _needs_closing(tree.devices.get(device.address))]
    before = {each.address: "open" if each.address in tree.devices else "absent" for each in to_close}
    if to_close and not check_mode:
        for device in to_close:
            with about(device.address):
                _close(placement, tree, device)
        tree = _require_tree(placement, hypervisor)
        for device in to_close:
            if _needs_closing(tree.devices.get(device.address)):
                raise AccelError(f"{device.address} does not read back as closed", "Find what else writes to it.")

    # A change of class makes Nova rewrite the inventory, which opens the device.
    classes = {
        device.address: next(iter(tree.devices[device.address].inventories), device.resource_class)
        if device.address in tree.devices
        else device.resource_class
        for device in wanted
    }
    return {
        "changed": bool(to_close),
        "resource_classes": classes,
        "adopted": all(_is_adopted(tree.devices.get(device.address), device) for device in wanted),
        "diff": {"before": before, "after": dict.fromkeys(before, "closed")},
    }


def await_adoption(placement: Placement, hypervisor: str, wanted: list[WantedProvider], timeout: int) -> None:
    def pending() -> list[str]:
        tree = _require_tree(placement, hypervisor)
        return [device.address for device in wanted if not _is_adopted(tree.devices.get(device.address), device)]

    if not wait_for(lambda: not pending(), timeout):
        raise AccelError(
            f"Nova has not adopted {', '.join(pending())} with one_time_use in {timeout} s",
            "Check that nova-compute is 32.0 or later, reads the drop-in, and has no other device_spec for them.",
        )


def remove(placement: Placement, hypervisor: str, wanted: list[WantedProvider], check_mode: bool) -> dict[str, Any]:
    tree = _require_tree(placement, hypervisor)
    present = {device.address: tree.devices[device.address] for device in wanted if device.address in tree.devices}
    for address, provider in present.items():
        if provider.consumers or NOVA_MANAGED in provider.traits:
            raise AccelError(
                f"{address} is Nova's, which would make its provider again, open",
                "Take it out of device_spec once it is free, and Nova removes the provider itself.",
            )
    if not check_mode:
        for provider in present.values():
            placement.call("DELETE", f"/resource_providers/{provider.uuid}")
    diff = {"before": dict.fromkeys(present, "present"), "after": dict.fromkeys(present, "absent")}
    return {"changed": bool(present), "diff": diff}
