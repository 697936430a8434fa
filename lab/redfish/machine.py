"""One simulated server with its cards, each BMC on a port of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.redfish.bluefield import BlueField, BlueField2
from lab.redfish.bluefield_firmware import BlueFieldWithFirmware
from lab.redfish.card import Card
from lab.redfish.https import make_tls, serve
from lab.redfish.ipu import IntelIpu
from lab.redfish.makes import MAKES
from lab.redfish.server import Server
from lab.redfish.service import Service
from lab.redfish.standard_dpu import StandardDpu
from lab.redfish.systems import ListeningPort, OperatingSystem
from lab.redfish.world import Delays, World

FAMILIES: dict[str, Callable[[World, str, str], Card]] = {
    "bluefield3": BlueField,
    "bluefield3-firmware": BlueFieldWithFirmware,
    "bluefield2": BlueField2,
    "ipu": IntelIpu,
    "standard": StandardDpu,
}


@dataclass
class Machine:
    world: World
    server: Server
    bmcs: dict[str, dict[str, Any]]
    """Connection options, by the name of the server or card."""

    @property
    def cards(self) -> list[Card]:
        return self.server.cards

    def bmc(self, name: str) -> Service:
        return next(part for part in (self.server, *self.cards) if isinstance(part, Service) and part.name == name)


@contextmanager
def simulate(
    directory: Path,
    name: str = "gpu01",
    cards: Sequence[str] = ("bluefield3", "bluefield3"),
    os: OperatingSystem | None = None,
    delays: Delays | None = None,
    make: str | None = None,
) -> Iterator[Machine]:
    """Yield a server that is off. Its BlueFields have their factory image; its disk and other cards are empty."""
    ca_path = directory / f"{name}-ca.pem"
    tls = make_tls(ca_path)
    world = World(delays, directory / f"{name}-redfish.log")
    fitted = [FAMILIES[family](world, f"dpu{n}", f"MT24{name.upper()}{n}") for n, family in enumerate(cards)]
    server = (MAKES[make] if make else Server)(world, name, fitted, os or ListeningPort())
    with ExitStack() as stack:
        bmcs = {
            part.name: {
                "address": stack.enter_context(serve(part, tls)),
                "username": part.username,
                "password": part.password,
                "ca_path": str(ca_path),
            }
            for part in (server, *fitted)
            if isinstance(part, Service)
        }
        try:
            yield Machine(world, server, bmcs)
        finally:
            with world.lock:
                server.power_off()
