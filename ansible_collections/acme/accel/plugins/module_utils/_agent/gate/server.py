"""The gate: the locks, the watch over them, and the socket on which our other processes ask for them."""

from __future__ import annotations

import os
import select
import socket
from contextlib import ExitStack, suppress

from ..._host.pci.sysfs import Function
from .. import host
from ..seen import UNWATCHED
from . import client
from .locks import Locks
from .systemd import Systemd
from .watch import Watch

_LISTENER = "listener"


def _listen(systemd: Systemd) -> socket.socket:
    """systemd keeps it across a restart, so whoever asks meanwhile waits for the next service."""
    if _LISTENER in systemd.kept:
        return socket.socket(fileno=systemd.kept[_LISTENER])
    if systemd.is_there:
        # It empties its store when the service is stopped, and nothing has watched the devices since.
        for address in host.managed_addresses() if host.runtime_file("watched").exists() else []:
            if host.read_mark(address) is None:
                host.leave_mark(address, UNWATCHED)
        host.runtime_file("watched").touch()
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    host.runtime_file(client.SOCKET).unlink(missing_ok=True)
    with client.socket_path() as path:
        listener.bind(path)
    listener.listen()
    systemd.keep(_LISTENER, listener.fileno())
    return listener


class Gate:
    def __init__(self, systemd: Systemd) -> None:
        self._listener = _listen(systemd)
        self._locks = Locks(systemd)
        self._watch = Watch(self._locks)

    def settle(self) -> None:
        self._watch.settle()

    def answer(self, request: str) -> list[int]:
        """The lock, if it was asked for."""
        action, _, named = request.partition(" ")
        if action == client.SETTLE:
            self._watch.settle(only=named.split())
        # A request may have waited for longer than whoever made it.
        elif named and host.is_at_work(named):
            if action == client.LIFT:
                self._locks.lift(Function(named).iommu_group)
            elif (lent := self._locks.take(Function(named))) is not None:
                return [os.dup(lent)]
        return []

    def serve(self, seconds: float) -> None:
        """Answer one request, if one comes in that time."""
        if select.select([self._listener], [], [], seconds)[0]:
            with suppress(OSError), self._listener.accept()[0] as channel, ExitStack() as copies:
                channel.settimeout(1)
                lent = self.answer(channel.recv(4096).decode())
                for descriptor in lent:
                    copies.callback(os.close, descriptor)
                socket.send_fds(channel, [b"."], lent)

    def leave(self) -> None:
        """In a forked process, whose copies would keep the groups locked."""
        self._listener.close()
        for descriptor in self._locks.descriptors:
            os.close(descriptor)
