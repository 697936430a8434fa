"""Cyborg's providers are born open. Each is closed, and only then gets the traits that our profiles ask for."""

from __future__ import annotations

from typing import Any

from .._core.owners import CYBORG
from ..errors import AccelError
from .api import with_fresh_looks
from .placement import PROFILE_TRAIT, Placement, Provider
from .providers import await_owner
from .tree import Tree, require_tree
from .wanted import WantedProvider


def _traits(provider: Provider, device: WantedProvider) -> frozenset[str]:
    """Cyborg keeps traits that are not its own, and we keep Cyborg's."""
    return frozenset(trait for trait in provider.traits if not trait.startswith(PROFILE_TRAIT)) | device.traits


def _gate(placement: Placement, provider: Provider, traits: frozenset[str]) -> None:
    generation = provider.generation
    # Once it is gated, opening and closing it is the scrub service's business.
    if not provider.gated and not provider.closed:
        placement.set_closed(provider, True)
        generation += 1
    for trait in sorted(traits - provider.traits):
        if trait.startswith("CUSTOM_"):
            placement.call("PUT", f"/traits/{trait}")
    placement.put(provider.uuid, generation, "traits", sorted(traits))


def gate(
    placement: Placement, hypervisor: str, wanted: list[WantedProvider], timeout: int, check_mode: bool
) -> dict[str, Any]:
    devices = {device.address: device for device in wanted if device.owner == CYBORG}
    before: dict[str, list[str]] = {}
    after: dict[str, list[str]] = {}

    def reported(tree: Tree) -> dict[str, Provider]:
        # Cyborg writes the inventory after it has made the provider, which would open it again.
        return {address: each for address, each in tree.cyborgs.items() if address in devices and each.inventories}

    def gate_reported(tree: Tree) -> list[str]:
        pending = devices.keys() - reported(tree).keys()
        for address, provider in reported(tree).items():
            traits = _traits(provider, devices[address])
            if traits != provider.traits:
                if not check_mode:
                    _gate(placement, provider, traits)
                before[provider.name], after[provider.name] = sorted(provider.traits), sorted(traits)
                pending.add(address)
        return sorted(pending)

    if check_mode:
        pending = with_fresh_looks(lambda: gate_reported(require_tree(placement, hypervisor)))
    else:
        pending = await_owner(placement, hypervisor, gate_reported, timeout)
    if pending and not check_mode:
        raise AccelError(
            f"Cyborg has not reported {', '.join(pending)} in {timeout} s",
            "Check that cyborg-agent and cyborg-conductor run, and that the agent reads what acme.accel wrote.",
        )
    return {"changed": bool(after or pending), "diff": {"before": before, "after": after}}
