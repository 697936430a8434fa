"""What runs on a simulated server or card."""

import socket
from typing import Protocol

from lab.processes import free_port


class OperatingSystem(Protocol):
    ssh_port: int

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def erase(self) -> None: ...


class ListeningPort:
    """An operating system that does nothing but accept connections, for work that needs no guest."""

    def __init__(self) -> None:
        self.ssh_port = free_port()
        self._socket = self._bind()

    def _bind(self) -> socket.socket:
        # Bound even while it is down, so that no other program is given the port and answers in its place.
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(("127.0.0.1", self.ssh_port))
        return bound

    def start(self) -> None:
        self._socket.listen(1024)

    def stop(self) -> None:
        self._socket.close()
        self._socket = self._bind()

    def erase(self) -> None:
        """It has no disk."""
