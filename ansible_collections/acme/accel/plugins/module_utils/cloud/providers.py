"""One host's device providers, made as Nova would make them, but closed."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from .._core.owners import CYBORG, LIBVIRT, NOVA, provider_name
from ..errors import AccelError, about
from ..waiting import wait_for
from . import owners
from .api import ConflictError, with_fresh_looks
from .placement import Placement, Provider
from .tree import Tree, require_tree
from .wanted import WantedProvider, double_counts

# With any other max_unit, Nova would rewrite the inventory on adoption, and open it.
ONE_CLOSED_UNIT = {"total": 1, "max_unit": 1, "reserved": 1}


def _is_leaving_nova(tree: Tree, device: WantedProvider) -> bool:
    provider = tree.devices.get(device.address)
    return device.owner == LIBVIRT and provider is not None and provider.from_inventory


def check_owners(tree: Tree, wanted: list[WantedProvider]) -> None:
    for device in wanted:
        for rival in [] if _is_leaving_nova(tree, device) else device.rivals(tree):
            what = "it" if rival.address == device.address else f"its virtual function {rival.address}"
            raise AccelError(
                f"{device.address} is declared for {device.owner}, but {rival.provider.name} "
                f"(owner: {rival.owner}) already offers {what}",
                "Nothing was changed. Take it from one of the two.",
            )


def _check_safe(tree: Tree, wanted: list[WantedProvider], flat: Collection[str] | None) -> None:
    """Refuse what would keep nova-compute from starting, or a guest from being deleted, or count a device twice."""
    through_pci = [device for device in wanted if device.owner == NOVA and not device.mediated]
    for device in through_pci:
        provider = tree.devices.get(device.address)
        if device.guests and not (provider and provider.consumers):
            raise AccelError(
                f"{device.address} is in guest {', '.join(sorted(device.guests))}, which has no allocation on it",
                "Nothing was changed. Run acme.accel.reshape.",
            )
    for address in sorted(tree.devices.keys() - {device.address for device in through_pci}):
        if tree.devices[address].consumers and tree.devices[address].from_inventory:
            raise AccelError(
                f"{address} is allocated, but is no longer among Nova's devices",
                "Nothing was changed. Keep it in the inventory until its guest is gone.",
            )
    for_cyborg = {device.address for device in wanted if device.owner == CYBORG}
    for address, provider in tree.cyborgs.items():
        if provider.consumers and provider.gated and address not in for_cyborg:
            raise AccelError(
                f"{address} is allocated, but is no longer among Cyborg's devices",
                "Nothing was changed. Keep it in the inventory until its guest is gone.",
            )
    counted = double_counts(tree.node.inventories, wanted, flat)
    if counted and any(device.address not in tree.devices for device in through_pci):
        raise AccelError(
            f"the compute node itself counts {', '.join(counted)}, so its devices would be counted twice",
            "Nothing was changed. Run acme.accel.reshape or, if that counts something else, set accel_flat_classes.",
        )


def needs_closing(provider: Provider | None) -> bool:
    if provider is None or not provider.inventories:
        return True
    # An adopted provider is the scrub service's to open and close, but one that Nova made anew was born open.
    return not provider.closed and (provider.remade or not provider.adopted)


def unadopted(tree: Tree, wanted: list[WantedProvider]) -> list[str]:
    def is_settled(device: WantedProvider) -> bool:
        if device.owner != NOVA or device.mediated:
            return not _is_leaving_nova(tree, device)
        provider = tree.devices.get(device.address)
        return provider is not None and (provider.adopted or device.pooled) and device.traits <= provider.traits

    return [device.address for device in wanted if not is_settled(device)]


def class_of(tree: Tree, device: WantedProvider) -> str:
    """A change of class makes Nova rewrite the inventory, which opens the device."""
    provider = tree.named_for(device.address)
    return (provider and provider.resource_class) or device.resource_class


def define_classes(placement: Placement, devices: list[WantedProvider]) -> None:
    for name in sorted({device.resource_class for device in devices if device.resource_class.startswith("CUSTOM_")}):
        placement.call("PUT", f"/resource_classes/{name}")


def create(placement: Placement, tree: Tree, address: str) -> tuple[str, int]:
    """Its UUID and generation. With no inventory yet, it cannot be scheduled."""
    name = provider_name(tree.hypervisor, address)
    try:
        made = placement.call("POST", "/resource_providers", {"name": name, "parent_provider_uuid": tree.root})
    except ConflictError:
        if any(found["root_provider_uuid"] != tree.root for found in placement.search(name=name)):
            raise AccelError(f"{name} exists outside this compute node's tree", "Delete that provider.") from None
        raise
    return made["uuid"], made["generation"]


def _close(placement: Placement, tree: Tree, device: WantedProvider) -> None:
    provider = tree.devices.get(device.address)
    if provider and provider.inventories:
        placement.set_closed(provider, True)
    else:
        uuid, generation = (provider.uuid, provider.generation) if provider else create(placement, tree, device.address)
        placement.put(uuid, generation, "inventories", {device.resource_class: ONE_CLOSED_UNIT})


def _outside_aggregates(placement: Placement, tree: Tree, wanted: list[WantedProvider]) -> dict[str, tuple[str, str]]:
    """By provider's name, its UUID and the owner whose aggregate it has still to join."""
    served = [(child, each.owner) for each in wanted for child in tree.children if each.is_served_by(child, tree)]
    here = [*(child.owner for child in tree.others if child.provider.inventories), *(owner for _, owner in served)]
    if not served or not owners.has_other_owners(placement, here):
        return {}
    members = {owner: owners.members(placement, owner, in_tree=tree.root) for owner in {owner for _, owner in served}}
    return {
        child.provider.name: (child.provider.uuid, owner)
        for child, owner in served
        if child.provider.uuid not in members[owner]
    }


def register(
    placement: Placement, hypervisor: str, wanted: list[WantedProvider], flat: Collection[str] | None, check_mode: bool
) -> dict[str, Any]:
    before: dict[str, str] = {}
    after: dict[str, str] = {}

    def to_close(tree: Tree) -> list[WantedProvider]:
        return [each for each in wanted if each.is_gated and needs_closing(tree.devices.get(each.address))]

    def close_all() -> Tree:
        tree = require_tree(placement, hypervisor)
        check_owners(tree, wanted)
        _check_safe(tree, wanted, flat)
        devices = to_close(tree)
        if devices and not check_mode:
            define_classes(placement, devices)
        for device in devices:
            with about(device.address):
                if not check_mode:
                    _close(placement, tree, device)
            before[device.address] = "open" if device.address in tree.devices else "absent"
            after[device.address] = "closed"
        if devices and not check_mode:
            # A service whose credential covers one of these opens it again if its device is clean.
            may_open = {each.uuid for each in tree.devices.values() if each.remade}
            tree = require_tree(placement, hypervisor)
            for device in (each for each in to_close(tree) if tree.uuids.get(each.address) not in may_open):
                raise AccelError(f"{device.address} does not read back as closed", "Find what else writes to it.")
        for name, (uuid, owner) in _outside_aggregates(placement, tree, wanted).items():
            if not check_mode:
                owners.join(placement, uuid, owner)
            before[name], after[name] = "in no owner's aggregate", f"in the aggregate of {owner}"
        return tree

    tree = with_fresh_looks(close_all)
    return {
        "changed": bool(after),
        "pending": bool(after) and check_mode,
        "resource_classes": {device.address: class_of(tree, device) for device in wanted},
        "uuids": tree.uuids,
        "adopted": not unadopted(tree, wanted),
        "diff": {"before": before, "after": after},
    }


def await_owner(placement: Placement, hypervisor: str, pending: Callable[[Tree], list[str]], timeout: int) -> list[str]:
    """What is still pending when the time is up."""

    def look() -> list[str]:
        return with_fresh_looks(lambda: pending(require_tree(placement, hypervisor)))

    return [] if wait_for(lambda: not look(), timeout) else look()


def await_adoption(placement: Placement, hypervisor: str, wanted: list[WantedProvider], timeout: int) -> None:
    pending = await_owner(placement, hypervisor, lambda tree: unadopted(tree, wanted), timeout)
    if pending:
        raise AccelError(
            f"Nova has not adopted {', '.join(pending)} as declared in {timeout} s",
            "Check that nova-compute runs, and reads the settings that acme.accel wrote.",
        )
