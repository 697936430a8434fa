"""Which of a BMC's systems is meant."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import AccelError
from .documents import Document, link, string
from .identity import Identity

if TYPE_CHECKING:
    from .session import Session


def is_dpu(system: Document) -> bool:
    return string(system, "SystemType") == "DPU"


def servers_among(systems: list[Document]) -> list[Document]:
    """A DPU or a GPU baseboard may be listed beside the server, but has no BIOS and boots nothing."""
    candidates = [system for system in systems if not is_dpu(system)] or systems
    for mark in ("Bios", "Boot"):
        candidates = [system for system in candidates if system.get(mark)] or candidates
    return candidates


def the_one(session: Session, candidates: list[Document]) -> Document:
    if len(candidates) != 1:
        paths = ", ".join(str(link(each)) for each in candidates) or "it has none"
        raise AccelError(
            f"the BMC at {session.address.origin} has {len(candidates)} systems that could be meant",
            f"Add the system's path to the address: {paths}.",
        )
    return candidates[0]


def find_server(session: Session, serial: str | None = None) -> Document:
    """With `serial`, it must be that server."""
    named = session.address.system
    system = session.get(named) if named else the_one(session, servers_among(session.members(session.root, "Systems")))
    Identity(session, system).require(serial)
    return system


def find_card(session: Session, serial: str | None) -> Document:
    """On the card's own BMC, or among the systems of its server's."""
    named = session.get(session.address.system) if session.address.system else None
    if named and is_dpu(named):
        return named
    systems = session.members(session.root, "Systems")
    cards = [system for system in systems if is_dpu(system)] or ([named] if named else systems)
    by_serial = [card for card in cards if serial and (string(card, "SerialNumber") or "").upper() == serial.upper()]
    return the_one(session, by_serial or cards)


def describe_system(system: Document) -> dict[str, Any]:
    return {
        "path": link(system),
        "manufacturer": string(system, "Manufacturer"),
        "model": string(system, "Model"),
        "serial": string(system, "SerialNumber"),
        "uuid": string(system, "UUID"),
        "power": string(system, "PowerState"),
        "boot_progress": string(system, "BootProgress", "LastState"),
        "health": string(system, "Status", "Health"),
    }
