"""systemd's side of the service: readiness, and the store that keeps descriptors open across a restart."""

from __future__ import annotations

import array
import os
import socket

_FIRST_DESCRIPTOR = 3


class Systemd:
    def __init__(self) -> None:
        # Taken out of the environment, so that no program that a step runs finds them.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        names, _, pid = (os.environ.pop(f"LISTEN_{each}", "") for each in ("FDNAMES", "FDS", "PID"))
        kept = names.split(":") if names and pid == str(os.getpid()) else []
        self.kept = {name: number for number, name in enumerate(kept, _FIRST_DESCRIPTOR)}
        for descriptor in self.kept.values():
            os.set_inheritable(descriptor, False)

    @property
    def is_there(self) -> bool:
        return bool(self._address)

    def _tell(self, message: str, *descriptors: int) -> None:
        if self.is_there:
            address = f"\0{self._address[1:]}" if self._address.startswith("@") else self._address
            rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", descriptors))] if descriptors else []
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendmsg([message.encode()], rights, 0, address)

    def ready(self) -> None:
        self._tell("READY=1")

    def keep(self, name: str, descriptor: int) -> None:
        self._tell(f"FDSTORE=1\nFDPOLL=0\nFDNAME={name}", descriptor)

    def drop(self, name: str) -> None:
        self._tell(f"FDSTOREREMOVE=1\nFDNAME={name}")
