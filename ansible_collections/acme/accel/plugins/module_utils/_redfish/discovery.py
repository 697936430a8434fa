"""Finds a server's accelerators by following links, because no two vendors' paths agree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import sightings
from .documents import Document, canonical, link, links, string
from .paging import MOST_MEMBERS
from .sightings import Sighting, first
from .systems import describe_system, is_dpu, servers_among

if TYPE_CHECKING:
    from .session import Session


def _path(document: Document) -> str:
    return canonical(str(link(document)))


def _parts_of(system: Document, chassis: list[Document]) -> set[str]:
    """The system, its devices, its chassis, and whatever those contain."""
    parts = {_path(system), *map(canonical, links(system, "Links", "Chassis") + links(system, "PCIeDevices"))}
    size = 0
    while size != len(parts):
        size = len(parts)
        for each in chassis:
            if _path(each) in parts or canonical(link(each, "Links", "ContainedBy") or "") in parts:
                parts |= {_path(each), *map(canonical, links(each, "Links", "Contains"))}
    return parts


class _Survey:
    def __init__(self, session: Session, foreign: set[str]) -> None:
        self._session = session
        self._seen = set(foreign)

    def _is_new(self, document: Document) -> bool:
        is_new = _path(document) not in self._seen
        self._seen.add(_path(document))
        return is_new and string(document, "Status", "State") != "Absent"

    def _children(self, document: Document, *keys: str) -> list[Document]:
        # A system and its chassis often list the same devices.
        if links(document, *keys) and self._seen >= set(map(canonical, links(document, *keys))):
            return []
        return [child for child in self._session.members(document, *keys, optional=True) if self._is_new(child)]

    def _inside(self, parent: Document) -> Iterator[Sighting]:
        yield from map(sightings.of_processor, self._children(parent, "Processors"))
        devices = self._children(parent, "PCIeDevices")
        # Older schemas list them under Links instead.
        for device in devices if parent.get("PCIeDevices") else self._children(parent, "Links", "PCIeDevices"):
            keys = ("PCIeFunctions",) if device.get("PCIeFunctions") else ("Links", "PCIeFunctions")
            yield sightings.of_pcie_device(device, self._session.members(device, *keys, optional=True))
        for adapter in self._children(parent, "NetworkAdapters"):
            yield sightings.of_network_adapter(adapter)
            yield from map(sightings.of_processor, self._children(adapter, "Processors"))

    def look(self, systems: list[Document], chassis: list[Document]) -> Iterator[Sighting]:
        for each in filter(self._is_new, chassis):
            yield from self._inside(each)
            yield sightings.of_chassis(each)
        for each in filter(self._is_new, systems):
            if is_dpu(each):
                yield sightings.of_dpu_system(each)
            else:
                yield from self._inside(each)


def _all_chassis(session: Session) -> list[Document]:
    """A card's chassis may be missing from the collection, and be linked only from the one that contains it."""
    found = session.members(session.root, "Chassis", optional=True)
    seen = set(map(_path, found))
    for chassis in found:
        for path in links(chassis, "Links", "Contains"):
            if canonical(path) not in seen and len(seen) < MOST_MEMBERS:
                seen.add(canonical(path))
                found.extend(filter(None, [session.find(path, optional=True)]))
    return found


def discover(session: Session) -> dict[str, Any]:
    systems = session.members(session.root, "Systems")
    chassis = _all_chassis(session)
    servers = servers_among(systems)
    server = (
        session.get(session.address.system) if session.address.system else servers[0] if len(servers) == 1 else None
    )

    # Where one BMC has several servers, a neighbour's card must not count as this one's.
    foreign: set[str] = set()
    if server and not is_dpu(server):
        foreign = {part for other in servers for part in _parts_of(other, chassis)} - _parts_of(server, chassis)
        foreign |= {_path(each) for each in systems if foreign & set(map(canonical, links(each, "Links", "Chassis")))}

    cards = sightings.into_cards(list(_Survey(session, foreign).look(systems, chassis)))
    return {
        "system": server and describe_system(server),
        "systems": [link(system) for system in systems],
        "devices": [
            {key: first(card, key) for key in ("kind", "serial", "model", "firmware", "path")} for card in cards
        ],
    }
