"""What a reshape has still to do, and what stands in its way. Nothing here reads or writes anything."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._core.owners import NOVA, provider_name
from .placement import COMPUTE_NODE, NOVA_MANAGED
from .providers import ONE_CLOSED_UNIT, class_of, needs_closing, unadopted
from .tree import Tree
from .wanted import WantedProvider, flat_classes, suspect_classes


@dataclass(frozen=True)
class Request:
    devices: list[WantedProvider]
    domains: frozenset[str] | None
    """All of the host's, with a device or without."""
    classes: Collection[str] | None
    traits: Collection[str] | None
    under_nova: bool


class Plan:
    def __init__(self, request: Request, tree: Tree, consumers: Mapping[str, Mapping[str, Any]]) -> None:
        """`consumers` has Placement's record of each guest that has a device, and is still there."""
        self._request, self.tree, self._consumers = request, tree, consumers
        self.devices = [device for device in request.devices if not device.mediated]
        self.flat = flat_classes(tree.node.inventories, self.devices, request.classes)
        ours = {*(request.traits or []), *(trait for device in self.devices for trait in device.traits)}
        self.old_traits = sorted(tree.node.traits & ours)
        self.flat_holders = sorted(each for each, held in tree.node.consumers.items() if held.keys() & self.flat)
        self.unallocated = [
            (guest, device)
            for device in self.devices
            for guest in sorted(device.guests & consumers.keys())
            if guest not in self._holders(device)
        ]

    def _holders(self, device: WantedProvider) -> Collection[str]:
        provider = self.tree.named_for(device.address)
        return provider.consumers if provider else ()

    @property
    def unreported(self) -> list[str]:
        reported = {address for address, each in self.tree.devices.items() if NOVA_MANAGED in each.traits}
        return [device.address for device in self.devices if device.address not in reported]

    @property
    def is_needed(self) -> bool:
        return bool(self.flat or self.old_traits or self.unallocated or self._is_unfinished)

    @property
    def _is_unfinished(self) -> bool:
        """The providers are not yet as they will stay."""
        return bool(self.inventories() or (self._request.under_nova and unadopted(self.tree, self.devices)))

    def inventories(self) -> dict[str, dict[str, Any]]:
        """By address, those that are to change."""
        to_allocate = {device.address for _, device in self.unallocated}
        changes = {}
        for device in (each for each in self.devices if not each.pooled):
            provider = self.tree.named_for(device.address)
            # Placement refuses a new allocation on a reserved unit, so that one is closed a moment later.
            closed = device.owner == NOVA and device.address not in to_allocate
            if provider is None or not provider.inventories:
                changes[device.address] = {device.resource_class: {**ONE_CLOSED_UNIT, "reserved": int(closed)}}
            elif device.address in to_allocate or (closed and needs_closing(provider)):
                changes[device.address] = provider.inventories_if(closed)
        return changes

    def node_inventories(self) -> dict[str, Any]:
        """Under Nova the flat class stays for now: Nova would put it back, and must not lose it while it is in use."""
        leaving = [] if self._request.under_nova else self.flat
        return {name: inventory for name, inventory in self.tree.node.inventories.items() if name not in leaving}

    def allocations(self, uuids: Mapping[str, str]) -> dict[str, dict[str, Any]]:
        """Each guest that is to change, whole. `uuids` are the providers', by address."""
        # Nova itself allocates from its pools, and until then such a guest keeps its flat count.
        in_pools = {guest for guest, device in self.unallocated if device.pooled}
        gains = [(guest, device) for guest, device in self.unallocated if not device.pooled]
        losers = (set(self.flat_holders) & self._consumers.keys()) - in_pools
        changes = {}
        for guest in sorted(losers | {guest for guest, _ in gains}):
            record = self._consumers[guest]
            held = {uuid: dict(each["resources"]) for uuid, each in record["allocations"].items()}
            for name in self.flat if guest in losers else []:
                held.get(self.tree.root, {}).pop(name, None)
            held |= {uuids[each.address]: {class_of(self.tree, each): 1} for owner, each in gains if owner == guest}
            changes[guest] = {
                **{key: record[key] for key in ("project_id", "user_id", "consumer_generation")},
                "allocations": {uuid: {"resources": resources} for uuid, resources in held.items() if resources},
            }
        return changes

    def steps(self) -> list[str]:
        node = self.tree.node
        steps = [
            f"give {provider_name(node.name, address)} one {next(iter(inventory))}"
            for address, inventory in self.inventories().items()
        ]
        steps += [f"allocate {device.address} to guest {guest}" for guest, device in self.unallocated]
        steps += [f"take {' and '.join(self.flat)} from the allocation of guest {each}" for each in self.flat_holders]
        if self._request.under_nova and self.unreported:
            steps.append("restart nova-compute, so that it reports the devices")
        if self._request.under_nova and self.is_needed:
            steps.append("restart nova-compute with one_time_use")
        return steps + [f"take {name} from the compute node" for name in (*self.flat, *self.old_traits)]

    def blockers(self) -> list[str]:
        return [*self._unclear(), *self._wrong_way(), *self._mismatches(), *self._strays()] if self.is_needed else []

    def _unclear(self) -> Iterator[str]:
        node, request = self.tree.node, self._request
        asks_about_all = self._is_unfinished
        unnamed = set(node.inventories if asks_about_all else suspect_classes(node.inventories, self.devices)) - {
            *self.flat
        }
        for variable, named, names in [
            ("accel_flat_classes", request.classes, unnamed),
            ("accel_flat_traits", request.traits, node.traits - {*self.old_traits} if asks_about_all else set()),
        ]:
            custom = sorted(name for name in names if name.startswith("CUSTOM_"))
            if custom and named is None:
                yield (
                    f"The compute node has {', '.join(custom)}. "
                    f"Set {variable} to those that stand for these devices, or to none."
                )

    def _wrong_way(self) -> Iterator[str]:
        if self._request.under_nova:
            return
        if COMPUTE_NODE in self.tree.node.traits and (self.flat or any(each.owner == NOVA for each in self.devices)):
            yield "Nova keeps this compute node, and would undo one atomic call. Use the playbook, with owner: nova."
        if any(device.pooled for device in self._request.devices):
            yield "Only Nova can count virtual functions. Leave shared devices out."
        for name in self.flat:
            if self.tree.node.inventories[name]["reserved"] and any(each.owner != NOVA for each in self.devices):
                yield f"Some of {name} is reserved, and nothing says which device that is. End the reservation."

    def _mismatches(self) -> Iterator[str]:
        counted = sum(self.tree.node.inventories[name]["total"] for name in self.flat)
        declared = sum(len(device.parts) if device.pooled else 1 for device in self.devices)
        if counted > declared:
            yield f"The compute node counts {counted} of {' and '.join(self.flat)}, but only {declared} are declared."
        here = {self.tree.root, *(child.provider.uuid for child in self.tree.children)}
        for guest, device in self.unallocated:
            if not here & self._consumers[guest]["allocations"].keys():
                yield (
                    f"Guest {guest} has {device.address}, but no allocation at all on this host. "
                    "Run `nova-manage placement heal_allocations`, or remove it."
                )
            elif not device.pooled and (len(device.guests) > 1 or self._holders(device)):
                others = sorted({*device.guests, *self._holders(device)} - {guest})
                yield f"{device.address} is in guest {guest}, but also belongs to {', '.join(others)}. Remove one."

    def _strays(self) -> Iterator[str]:
        """Nova may have set a device aside for these, and libvirt cannot say which."""
        domains = self._request.domains
        without_domain = self.tree.node.consumers.keys() - domains if domains is not None else set()
        strays = {*self.flat_holders} - self._consumers.keys()
        for consumer in sorted(strays | (without_domain if self._request.under_nova and self.unreported else set())):
            lacks = "domain" if consumer in without_domain else "device"
            yield (
                f"{consumer} has an allocation on the compute node, but no {lacks}. If it is being built or moved, "
                "run again afterwards. Otherwise resize or delete it, or remove its allocation."
            )

    def flavor_blockers(self, flavors: Iterable[Mapping[str, Any]]) -> list[str]:
        blockers = []
        for flavor in flavors:
            for key, value in flavor["extra_specs"].items():
                kind, _, name = key.partition(":")
                counts = kind.startswith("resources") and name in self.flat and str(value) != "0"
                if counts or (kind.startswith("trait") and name in self.old_traits and value == "required"):
                    blockers.append(f"Flavor {flavor['name']} still has {key}. Unset that, and give it an alias.")
        return blockers
