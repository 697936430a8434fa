"""What a node's record in Ironic says. Nothing here calls Ironic."""

from __future__ import annotations

import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from .._redfish.addresses import BmcAddress
from ..cloud.ironic import Node
from ..errors import AccelError, about
from .lease import Lease

OUR_MAINTENANCE = "acme.accel: "
RECORD = "accel_gate"
"""A key of `extra`."""
TAKEN_FROM = "taken_from"
"""A key of that record, while the node is held or has failed."""
CHECKED = "accel_cards_checked"
"""A key of `instance_info`, which Ironic empties when a tenant leaves."""
ENROLL, MANAGEABLE, AVAILABLE = UNUSED = ("enroll", "manageable", "available")


def is_ours(node: Node) -> bool:
    return bool(node["maintenance"]) and (node["maintenance_reason"] or "").startswith(OUR_MAINTENANCE)


def lease_of(node: Node) -> Lease | None:
    return Lease.parse(node["maintenance_reason"].removeprefix(OUR_MAINTENANCE)) if is_ours(node) else None


def came_from_the_pool(node: Node) -> bool:
    """It is available, or has been in our maintenance ever since it was."""
    record = node["extra"].get(RECORD)
    was_taken = is_ours(node) and isinstance(record, dict) and record.get(TAKEN_FROM) == AVAILABLE
    return node["provision_state"] == AVAILABLE or was_taken


def describe(node: Node, nameplate: Mapping[str, Any]) -> str:
    maker = nameplate.get("manufacturer") or (node["properties"] or {}).get("vendor")
    serial, info = nameplate.get("serial_number"), node["driver_info"]
    bmc = info.get("redfish_address") or info.get("ipmi_address")
    facts = [maker, nameplate.get("product_name"), serial and f"serial number {serial}", bmc and f"BMC {bmc}"]
    return ", ".join(map(str, filter(None, [*facts, f"node {node['uuid']}"])))


def use_of(node: Node) -> str | None:
    if node["provision_state"] not in UNUSED:
        return f"is {node['provision_state']}"
    if node["instance_uuid"] or node["allocation_uuid"]:
        return "is claimed for an instance"
    return None


def why_not_ours_to_take(node: Node, children: list[Node], holder: str) -> str | None:
    for each in (node, *children):
        subject = "it" if each is node else f"its child {each['name'] or each['uuid']}"
        if use_of(each):
            return f"{subject} {use_of(each)}"
        if each["maintenance"] and not is_ours(each):
            return f"{subject} is in someone else's maintenance"
    if node["retired"]:
        return "it is retired"
    lease = lease_of(node)
    return f"it is {lease}" if lease and lease.keeps_out(holder) else None


def driver_info_of(node: Node) -> dict[str, Any]:
    if list(node["driver_info"]) == ["content"]:
        raise AccelError("Ironic hides its driver_info from this user", "Use a login that may read it.")
    return dict(node["driver_info"])


def redfish_address(driver_info: Mapping[str, Any]) -> str | None:
    address, system = driver_info.get("redfish_address"), driver_info.get("redfish_system_id")
    if not address:
        return None
    with about("redfish_address"):
        parsed = BmcAddress.parse(address)
    path = f"/redfish/v1/Systems/{str(system).rstrip('/').rpartition('/')[2]}" if system else parsed.system
    return parsed.origin + (path or "")


def _names(host: str) -> set[str]:
    with suppress(OSError, UnicodeError):
        return {host, *(str(found[4][0]) for found in socket.getaddrinfo(host, None))}
    return {host}


def _is_same_bmc(ours: BmcAddress, theirs: BmcAddress, same_protocol: bool) -> bool:
    one, other = urlsplit(ours.origin), urlsplit(theirs.origin)
    if same_protocol and (one.port or 443) != (other.port or 443):
        return False
    if ours.system and theirs.system and ours.system != theirs.system:
        return False
    return one.hostname == other.hostname or bool(_names(str(one.hostname)) & _names(str(other.hostname)))


def require_same_server(node: Node, address: str) -> None:
    """Holding one node proves nothing about another server, which may be a tenant's."""
    info = driver_info_of(node)
    redfish = redfish_address(info)
    theirs = redfish or info.get("ipmi_address")
    if theirs and not _is_same_bmc(BmcAddress.parse(address), BmcAddress.parse(theirs), bool(redfish)):
        raise AccelError(
            f"Ironic has this node's BMC at {theirs}, and the inventory has {address}",
            "Correct accel_bmc or accel_ironic_node.",
        )
