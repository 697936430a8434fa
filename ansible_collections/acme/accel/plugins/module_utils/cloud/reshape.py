"""Moves a host's devices from a count on the compute node, or from none, to a provider each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._core.owners import NOVA
from ..errors import AccelError
from . import providers
from .api import BadRequestError, ConflictError, ForbiddenError, with_fresh_looks
from .compute import Compute
from .owners import OWNER_TRAIT
from .placement import COMPUTE_NODE, Placement
from .reshape_plan import Plan, Request
from .tree import Tree, require_tree

STEPS = ("all", "pause", "allocate", "verify", "finish")


class Reshape:
    def __init__(self, placement: Placement, compute: Compute, hypervisor: str, request: Request) -> None:
        self._placement, self._compute, self._hypervisor, self._request = placement, compute, hypervisor, request
        self._once_allocated: set[str] = set()
        self._uuids: dict[str, str] = {}
        self._changed = False

    def _look(self) -> Plan:
        # The tree first: a guest that comes after this makes a write with the compute node's generation fail.
        tree = require_tree(self._placement, self._hypervisor)
        self._uuids = tree.uuids
        providers.check_owners(tree, self._request.devices)
        guests = {guest for device in self._request.devices for guest in device.guests}
        records = {guest: self._placement.allocations_of(guest) for guest in sorted(guests)}
        deleted = {guest for guest in self._once_allocated if not records[guest]["allocations"]}
        self._once_allocated |= {guest for guest, record in records.items() if record["allocations"]}
        if deleted & tree.node.consumers.keys():
            raise ConflictError("a guest was deleted meanwhile", "Run again.")
        return Plan(self._request, tree, {guest: record for guest, record in records.items() if guest not in deleted})

    def _role_blockers(self) -> list[str]:
        try:
            # Placement checks its policy before the body, so this writes nothing.
            self._placement.call("POST", "/reshaper", {})
        except BadRequestError:
            pass
        except ForbiddenError:
            return ["Placement lets only the `service` role reshape; admin is not enough. Give it to the cloud's user."]
        return []

    def _blockers(self, plan: Plan) -> list[str]:
        if not plan.is_needed:
            return []
        has_flavors = COMPUTE_NODE in plan.tree.node.traits and (plan.flat or plan.old_traits)
        flavors = self._compute.flavors() if has_flavors else []
        return [*plan.blockers(), *plan.flavor_blockers(flavors), *self._role_blockers()]

    def _refuse(self, blockers: list[str], plan: Plan) -> None:
        if blockers:
            is_paused = self._request.under_nova
            next_step = "The compute service stays disabled until a run finishes." if is_paused else "Then run again."
            raise AccelError(" ".join(blockers), next_step, blockers=blockers, plan=plan.steps())

    def _provider_for(self, tree: Tree, address: str) -> tuple[str, int]:
        device = next(each for each in self._request.devices if each.address == address)
        provider = tree.named_for(address)
        uuid, generation = (
            (provider.uuid, provider.generation) if provider else providers.create(self._placement, tree, address)
        )
        # Nova's devices get their traits from its settings.
        if device.owner == NOVA or (provider and provider.traits):
            return uuid, generation
        traits = sorted({*device.traits, OWNER_TRAIT + device.owner.upper()})
        for trait in traits:
            self._placement.call("PUT", f"/traits/{trait}")
        self._placement.put(uuid, generation, "traits", traits)
        return uuid, generation + 1

    def _move(self) -> bool:
        """Whether there was anything to move."""
        plan = self._look()
        self._refuse(plan.blockers(), plan)
        node, changes = plan.tree.node, plan.inventories()
        if not changes and plan.node_inventories() == node.inventories and not plan.allocations({}):
            return False
        providers.define_classes(self._placement, plan.devices)
        children = {address: self._provider_for(plan.tree, address) for address in changes}
        wanted = [((node.uuid, node.generation), plan.node_inventories())]
        wanted += [(children[address], inventories) for address, inventories in changes.items()]
        body = {
            "inventories": {
                uuid: {"resource_provider_generation": generation, "inventories": inventories}
                for (uuid, generation), inventories in wanted
            },
            "allocations": plan.allocations({address: uuid for address, (uuid, _) in children.items()}),
        }
        self._placement.call("POST", "/reshaper", body)
        self._changed = True
        return True

    def _move_all(self) -> None:
        # The second pass closes what the first has allocated, and the third reads that back.
        for _ in range(3):
            if not with_fresh_looks(self._move):
                return
        raise AccelError("the reshape does not read back as done", "Find what else writes to these providers.")

    def _drop_old_traits(self) -> None:
        plan = self._look()
        node = plan.tree.node
        if plan.old_traits:
            self._placement.put(node.uuid, node.generation, "traits", sorted(node.traits - {*plan.old_traits}))
            self._changed = True

    def _await(self, pending: Callable[[Tree], list[str]], timeout: int, cause: str, next_step: str) -> None:
        late = providers.await_owner(self._placement, self._hypervisor, pending, timeout)
        if late:
            raise AccelError(f"after {timeout} s, Nova {cause} {', '.join(late)}", f"{next_step}, and run again.")

    def _set_paused(self, node: str, paused: bool) -> None:
        """A service that an operator has disabled is left so."""
        compute = self._compute
        if compute.is_enabled(node) if paused else compute.is_paused(node):
            compute.set_paused(node, paused)
            self._changed = True

    def _take(self, step: str, plan: Plan, timeout: int) -> None:
        def planned(tree: Tree) -> Plan:
            return Plan(self._request, tree, {})

        if step == "pause":
            self._set_paused(plan.tree.root, True)
            return
        if step == "verify":
            self._await(lambda tree: planned(tree).unreported, timeout, "does not report", "See nova-compute's log")
        if step != "finish":
            self._move_all()
        if step == "verify":
            # nova-compute does not start without a class that is still allocated.
            self._await(lambda tree: planned(tree).flat_holders, 0, "has not allocated the device of", "See its log")
        if step == "finish":
            providers.await_adoption(self._placement, self._hypervisor, self._request.devices, timeout)
            self._await(lambda tree: planned(tree).flat, timeout, "still counts", "Take that from its provider config")
        if step in ("all", "finish"):
            with_fresh_looks(self._drop_old_traits)
        if step == "finish":
            self._set_paused(plan.tree.root, False)

    def run(self, step: str, timeout: int, check_mode: bool) -> dict[str, Any]:
        plan = with_fresh_looks(self._look)
        is_needed = plan.is_needed or (self._request.under_nova and self._compute.is_paused(plan.tree.root))
        blockers = self._blockers(plan) if check_mode or step == "all" else []
        if is_needed and not check_mode:
            self._refuse(blockers, plan)
            self._take(step, plan, timeout)
        steps = plan.steps()
        if is_needed and self._request.under_nova:
            steps = ["disable the compute service", *steps, "enable the compute service, if this run disabled it"]
        return {
            "changed": is_needed if check_mode else self._changed,
            "plan": steps,
            "blockers": blockers,
            "flat_classes": plan.flat,
            "flat_traits": plan.old_traits,
            "flat_guests": plan.flat_holders,
            "reported": not plan.unreported,
            "resource_classes": {each.address: providers.class_of(plan.tree, each) for each in self._request.devices},
            "uuids": self._uuids,
            "diff": {"before": {"to do": steps}, "after": {"to do": []}},
        }
