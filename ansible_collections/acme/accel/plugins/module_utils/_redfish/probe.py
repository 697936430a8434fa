"""Whether an operating system answers and, if not, whether that silence means anything."""

from __future__ import annotations

import errno
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..errors import AccelError
from . import ssh_route

_TIMEOUT = 5
# EHOSTUNREACH is not among these: it is what a neighbour with no OS gives.
_NEVER_SENT = (errno.ENETUNREACH, errno.ENETDOWN, errno.EACCES, errno.EPERM, errno.EADDRNOTAVAIL, errno.EMFILE)


@dataclass(frozen=True)
class Probe:
    """A TCP port that accepts connections once an operating system is up."""

    host: str
    port: int
    ssh: tuple[str, ...] = ()
    """The command by which Ansible reaches it, whose configuration may lead elsewhere."""

    @classmethod
    def from_option(cls, ready: Mapping[str, Any] | None) -> Probe | None:
        if ready and not 0 < ready["port"] < 65536:
            raise AccelError(f"{ready['port']} is not a TCP port", "Correct the probe.")
        return cls(ready["host"].strip(), ready["port"], tuple(ready.get("ssh") or ())) if ready else None

    @cached_property
    def _route(self) -> ssh_route.Route:
        return ssh_route.resolve(self.ssh, self.host) if self.ssh else ssh_route.Route(self.host, self.port, None)

    def __str__(self) -> str:
        route = self._route
        return f"{route.host} port {route.port}" + (f" through {route.jump}" if route.jump else "")

    def _knock(self) -> tuple[bool, str | None]:
        host, port = self._route.host, self._route.port
        if self._route.jump:
            return ssh_route.knock(self.ssh, self.host)
        try:
            with socket.create_connection((host, port), timeout=_TIMEOUT):
                return True, None
        except (socket.gaierror, UnicodeError):
            return False, f"{host} does not resolve"
        except OSError as error:
            is_cut_off = error.errno in _NEVER_SENT or (
                error.errno == errno.EHOSTUNREACH and not _has_route(host, port)
            )
            return False, f"this machine has no route to it ({error.strerror})" if is_cut_off else None

    def answers(self) -> bool:
        return self._knock()[0]

    def host_key(self) -> str | None:
        return ssh_route.host_key(self.ssh, self.host) if self.ssh else None

    def blindness(self) -> str | None:
        """Why it could not succeed, whatever runs at the other end."""
        return self._knock()[1]

    def require_sight(self) -> None:
        reason = self.blindness()
        if reason:
            raise AccelError(
                f"{self} cannot be probed, because {reason}",
                "Correct the address or the way to it, or name a port that can be reached in `ready` or accel_ready.",
            )


def _has_route(host: str, port: int) -> bool:
    """Connecting a datagram socket looks up the route, and sends nothing."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as datagrams:
            datagrams.connect(address)
    except OSError:
        return False
    return True
