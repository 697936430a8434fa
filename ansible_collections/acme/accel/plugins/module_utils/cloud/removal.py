"""Takes devices out of Placement: closed first, and never from under a guest."""

from __future__ import annotations

from typing import Any

from .._core.owners import LIBVIRT, NOVA
from ..errors import AccelError
from .api import with_fresh_looks
from .placement import NOVA_MANAGED, Placement, Provider
from .providers import await_owner
from .tree import Tree, require_tree
from .wanted import WantedProvider


def _serving(tree: Tree, wanted: list[WantedProvider]) -> dict[str, Provider]:
    return {
        child.provider.name: child.provider
        for child in tree.children
        if any(device.is_served_by(child, tree) for device in wanted)
    }


def close_unused(
    placement: Placement, hypervisor: str, wanted: list[WantedProvider], check_mode: bool
) -> dict[str, Any]:
    closed: set[str] = set()

    def close_all() -> None:
        providers = _serving(require_tree(placement, hypervisor), wanted)
        for name, provider in providers.items():
            if provider.consumers:
                raise AccelError(
                    f"{name} is allocated to {', '.join(sorted(provider.consumers))}",
                    "Delete or move that guest, and run again.",
                )
        for name, provider in providers.items():
            if not provider.closed:
                # With the generation from before its allocations were read, so a claim since then is a conflict.
                if not check_mode:
                    placement.set_closed(provider, True)
                closed.add(name)

    with_fresh_looks(close_all)
    names = sorted(closed)
    return {
        "changed": bool(names),
        "diff": {"before": dict.fromkeys(names, "open"), "after": dict.fromkeys(names, "closed")},
    }


def await_release(placement: Placement, hypervisor: str, wanted: list[WantedProvider], timeout: int) -> None:
    def still_novas(tree: Tree) -> list[str]:
        return [name for name, provider in _serving(tree, wanted).items() if NOVA_MANAGED in provider.traits]

    def still_cyborgs(tree: Tree) -> list[str]:
        return [name for name, provider in _serving(tree, wanted).items() if provider.gated]

    pending = await_owner(placement, hypervisor, still_cyborgs, timeout)
    if pending:
        raise AccelError(
            f"Cyborg still reports {', '.join(pending)} after {timeout} s",
            "Check that cyborg-agent runs, and that no driver or passthrough_whitelist of yours takes it.",
        )
    pending = await_owner(placement, hypervisor, still_novas, timeout)
    if pending:
        raise AccelError(
            f"Nova still reports {', '.join(pending)} after {timeout} s",
            "Check that nova-compute runs, and has no other device_spec for it.",
        )


def remove(placement: Placement, hypervisor: str, wanted: list[WantedProvider], check_mode: bool) -> dict[str, Any]:
    """Only providers that acme.accel may have made: another service's are that service's to remove."""
    removed: list[str] = []

    def remove_all() -> None:
        tree = require_tree(placement, hypervisor)
        ours = {child.provider.uuid for child in tree.children if child.owner in (NOVA, LIBVIRT)}
        named = {device.address: tree.named_for(device.address) for device in wanted}
        present = {address: provider for address, provider in named.items() if provider and provider.uuid in ours}
        for address, provider in present.items():
            if provider.consumers:
                raise AccelError(f"{address} is allocated", "Delete or move its guest, and run again.")
            if NOVA_MANAGED in provider.traits:
                raise AccelError(
                    f"{address} is Nova's, which would make its provider again, open", "Use acme.accel.decommission."
                )
        for address, provider in present.items():
            if not check_mode:
                placement.call("DELETE", f"/resource_providers/{provider.uuid}")
            removed.append(address)

    with_fresh_looks(remove_all)
    diff = {"before": dict.fromkeys(removed, "present"), "after": dict.fromkeys(removed, "absent")}
    return {"changed": bool(removed), "diff": diff}
