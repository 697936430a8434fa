"""Ironic's nodes as servers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...module_utils.cloud.ironic import Ironic, Node
from ...module_utils.gate.ironic_children import CARD_NAME, card_name
from ...module_utils.gate.ironic_node import RECORD, driver_info_of, redfish_address
from .base import Variables, vetted, with_serial

# Not all of a node: `instance_info` and `extra` can hold a tenant's secrets.
_FACTS = (
    *("provision_state", "power_state", "maintenance", "maintenance_reason", "instance_uuid"),
    *("resource_class", "traits", "conductor_group", "shard", "owner", "lessee"),
)
_FIELDS = ",".join(("uuid", "name", "parent_node", "driver_info", "extra", "inspection_finished_at", *_FACTS))


def _bmc(driver_info: Mapping[str, Any]) -> dict[str, Any] | None:
    address = redfish_address(driver_info)
    bmc: dict[str, Any] = {"address": address}
    if driver_info.get("redfish_username"):
        bmc["username"] = driver_info["redfish_username"]
    if str(driver_info.get("redfish_verify_ca")).lower() == "false":
        bmc["validate_certs"] = False
    return bmc if address else None


def _declaration(node: Node, children: list[Node]) -> Variables:
    """Only from `driver_info`: a lessee may write `extra`, and could have our passwords sent anywhere."""
    info = driver_info_of(node)
    # A child that the hook enrolled only mirrors a declaration, and must not outlive it.
    cards = info.get("accel_nested") or [
        {"name": card_name(node, child), "bmc": bmc}
        for child in children
        if CARD_NAME not in child["driver_info"] and (bmc := _bmc(child["driver_info"]))
    ]
    return {key: value for key, value in {"accel_bmc": _bmc(info), "accel_nested": cards}.items() if value}


def servers(ironic: Ironic, page_size: int, serials: bool = True) -> Iterator[tuple[str, Variables]]:
    by_parent = defaultdict(list)
    for node in ironic.nodes(fields=_FIELDS, include_children="true", limit=page_size):
        by_parent[node["parent_node"]].append(node)
    for node in by_parent[None]:
        facts = {**{key: node[key] for key in _FACTS}, "gate": node["extra"].get(RECORD, {})}
        declared = vetted(partial(_declaration, node, by_parent[node["uuid"]]))
        if serials and "accel_bmc" in declared:
            declared = with_serial(declared, ironic.nameplate(node).get("serial_number"))
        yield node["name"] or node["uuid"], {"accel_ironic_node": node["uuid"], "ironic": facts, **declared}
