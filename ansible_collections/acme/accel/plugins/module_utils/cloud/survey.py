"""Questions about the whole cloud."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from . import owners
from .placement import ALIAS_TRAIT, COMPUTE_NODE, NOVA_MANAGED, Placement
from .tree import address_in


def compute_nodes(placement: Placement) -> dict[str, Any]:
    reporting = {each["root_provider_uuid"] for each in placement.search(required=NOVA_MANAGED)}
    # Ironic's nodes have no CPUs to give out, and no device_spec either.
    with_cpus = {each["uuid"] for name in ("VCPU", "PCPU") for each in placement.search(resources=f"{name}:1")}

    def is_hypervisor(uuid: str) -> bool:
        if uuid in reporting or uuid in with_cpus:
            return True
        return bool({"VCPU", "PCPU"} & placement.call("GET", f"/resource_providers/{uuid}/usages")["usages"].keys())

    nodes = sorted(placement.search(required=COMPUTE_NODE), key=lambda each: each["name"])
    return {
        "compute_nodes": [
            {"name": node["name"], "reports_pci": node["uuid"] in reporting}
            for node in nodes
            if is_hypervisor(node["uuid"])
        ],
        "alias_traits": placement.traits_in_use(ALIAS_TRAIT),
    }


def candidates(
    placement: Placement, owner: str | None, resource_class: str, traits: Sequence[str], count: int, root: str | None
) -> list[dict[str, Any]]:
    """The hosts that could give `count` units now, and from which providers.

    It asks for one unit. Asking for several at once would list every ordering of a host's like devices.
    """
    query = {"resources1": f"{resource_class}:1", "root_required": "!COMPUTE_STATUS_DISABLED"}
    query |= {"required1": ",".join(traits)} if traits else {}
    query |= {"in_tree1": root} if root else {}
    found = placement.call("GET", f"/allocation_candidates?{urlencode(query)}")
    names = {each["uuid"]: each["name"] for each in placement.search(**({"in_tree": root} if root else {}))}
    members = owners.members(placement, owner) if owner else set()
    hosts: dict[str, list[dict[str, Any]]] = {}
    for uuid in {request["mappings"]["1"][0] for request in found["allocation_requests"]} & names.keys():
        summary = found["provider_summaries"][uuid]
        hypervisor, units = names[summary["root_provider_uuid"]], summary["resources"][resource_class]
        whose = owner if uuid in members else owners.owner_of(names[uuid], uuid, summary["traits"], hypervisor)
        if owner in (None, whose):
            provider = {"name": names[uuid], "uuid": uuid, "address": address_in(names[uuid]), "owner": whose}
            hosts.setdefault(hypervisor, []).append({**provider, "free": units["capacity"] - units["used"]})
    return [
        {"hypervisor": hypervisor, "free": free, "providers": sorted(providers, key=lambda each: each["name"])}
        for hypervisor, providers in sorted(hosts.items())
        if (free := sum(each["free"] for each in providers)) >= count
    ]
