"""What the whole inventory declares, whatever --limit leaves out."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .places import Place, Resolved, place, resolve
from .rendering import Variables

OS, DRIVES = "os", "drives"
METAL3 = ("accel_metal3_namespace", "accel_metal3_host")
OWNERS = ("accel_ironic_node", "accel_ironic_cloud", *METAL3)


class Fleet(NamedTuple):
    targets: Mapping[str, frozenset[str]]
    """By server, what consent can name."""
    places: list[Place]
    resolved: Resolved


def _entries(variables: Variables, name: str) -> range:
    entries = variables.peek(name)
    return range(len(entries) if isinstance(entries, list) else 0)


def cards_of(variables: Variables) -> dict[str, int]:
    """Each card's position in accel_nested, by its name."""
    return {str(variables.peek("accel_nested", n, "name")): n for n in _entries(variables, "accel_nested")}


def places_of(server: str, variables: Variables) -> list[Place]:
    address = variables.peek("accel_bmc", "address")
    own = place(server, None, address, variables.peek("accel_bmc", "serial"))
    places = [own]
    for name, position in cards_of(variables).items():
        card = ("accel_nested", position)
        found = place(server, name, variables.peek(*card, "bmc", "address") or address, variables.peek(*card, "serial"))
        # The path of its server's system says nothing of which card it is.
        is_hosts_path = found and own and found[2:5] == own[2:5]
        places.append(found._replace(system=None) if found and is_hosts_path else found)
    return [each for each in places if each]


def _may_have_drives(variables: Variables) -> bool:
    kinds = (variables.peek("accel_devices", n, "match", "kind") for n in _entries(variables, "accel_devices"))
    # A decommission also takes drives that have left the inventory.
    return bool(variables.peek("accel_decommission")) or any("nvme" in str(kind or "nvme").lower() for kind in kinds)


def read_fleet(servers: Iterable[tuple[str, Variables]]) -> Fleet:
    targets, places = {}, []
    for server, variables in servers:
        targets[server] = frozenset([OS, *cards_of(variables), *[DRIVES] * _may_have_drives(variables)])
        places += places_of(server, variables)
    return Fleet(targets, places, resolve(places))
