"""One simulated server with its cards, each BMC on a port of its own."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.processes import free_port
from lab.redfish.bluefield import BlueField
from lab.redfish.https import make_tls, serve
from lab.redfish.server import OperatingSystem, Server
from lab.redfish.world import Delays, World


class ListeningPort:
    """An operating system that does nothing but accept connections, for work that needs no guest."""

    def __init__(self) -> None:
        self.ssh_port = free_port()
        self._listener: socket.socket | None = None

    def start(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", self.ssh_port), backlog=1024)

    def stop(self) -> None:
        if self._listener:
            self._listener.close()

    def erase(self) -> None:
        """It has no disk."""


@dataclass
class Machine:
    world: World
    server: Server
    bmcs: dict[str, dict[str, Any]]
    """Connection options, by the name of the server or card."""

    @property
    def cards(self) -> list[BlueField]:
        return self.server.cards


@contextmanager
def simulate(
    directory: Path,
    name: str = "gpu01",
    cards: int = 2,
    os: OperatingSystem | None = None,
    delays: Delays | None = None,
) -> Iterator[Machine]:
    """Yield a server that is off and has an empty disk, and whose cards have their factory image."""
    ca_path = directory / f"{name}-ca.pem"
    tls = make_tls(ca_path)
    world = World(delays, directory / f"{name}-redfish.log")
    fitted = [BlueField(world, f"dpu{index}", f"MT24{name.upper()}{index}") for index in range(cards)]
    server = Server(world, name, fitted, os or ListeningPort())
    with ExitStack() as stack:
        bmcs = {
            part.name: {
                "address": stack.enter_context(serve(part, tls)),
                "username": part.username,
                "password": part.password,
                "ca_path": str(ca_path),
            }
            for part in (server, *fitted)
        }
        try:
            yield Machine(world, server, bmcs)
        finally:
            with world.lock:
                server.power_off()
