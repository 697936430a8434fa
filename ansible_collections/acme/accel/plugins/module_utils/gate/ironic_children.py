"""A server's cards as child nodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._redfish.addresses import BmcAddress
from ..cloud.ironic import Ironic, Node
from .ironic_node import RECORD
from .record import FORMAT, Request

CARD_NAME = "accel_card"
"""A key of a child's `driver_info`."""


def card_name(parent: Node, child: Node) -> str:
    name = child["driver_info"].get(CARD_NAME) or child["name"] or child["uuid"]
    return str(name).removeprefix(f"{parent['name']}-")


def _new_child(parent: Node, card: Mapping[str, Any]) -> Node:
    # Otherwise Ironic turns each card off through its BMC before the server, and gives up if one does not obey.
    driver_info = {CARD_NAME: card["name"], "has_dedicated_power_supply": True}
    if card.get("bmc"):
        address = BmcAddress.parse(card["bmc"].get("address"))
        driver_info["redfish_address"] = address.origin
        if address.system:
            driver_info["redfish_system_id"] = address.system
    return {
        "name": f"{parent['name'] or parent['uuid']}-{card['name']}",
        "parent_node": parent["uuid"],
        "driver": parent["driver"],
        "conductor_group": parent["conductor_group"],
        "driver_info": driver_info,
    }


def enrol(ironic: Ironic, parent: Node, children: list[Node], request: Request) -> None:
    """They stay in `enroll`, and get no password, so Ironic never acts on them."""
    enrolled = {card_name(parent, child): child for child in children}
    results = {result["name"]: result for result in request.results}
    for card in request.cards:
        child = enrolled.get(card["name"]) or ironic.call("POST", "/nodes", _new_child(parent, card))
        record = {"format": FORMAT, **results.get(card["name"], {})}
        ironic.patch(child["uuid"], [{"op": "add", "path": f"/extra/{RECORD}", "value": record}])
