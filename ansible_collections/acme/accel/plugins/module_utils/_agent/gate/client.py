"""How the hook, a scrub and a survey ask the gate for something. Where no service runs, nothing is locked."""

from __future__ import annotations

# Not `socket`, whose import would take a tenth of the hook's time.
import _socket
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ..._host.pci import groups
from ..._host.pci.sysfs import Function
from ...waiting import wait_for
from .. import host

SOCKET = "gate.socket"
SETTLE, LEND, LIFT = "settle", "lend", "lift"
# Long enough for systemd to restart the service.
PATIENCE = 30.0


@contextmanager
def socket_path() -> Iterator[str]:
    """By way of a descriptor, because a socket's path may be no longer than 107 bytes."""
    directory = os.open(host.runtime_file(SOCKET).parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{directory}/{SOCKET}"
    finally:
        os.close(directory)


def _ask(request: str, patience: float) -> list[int] | None:
    """None if no gate answers."""
    with suppress(OSError), closing(_socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)) as channel:
        channel.settimeout(patience)
        with socket_path() as path:
            channel.connect(path)
        channel.send(request.encode())
        answer, rights, *_ = channel.recvmsg(1, _socket.CMSG_LEN(4), _socket.MSG_CMSG_CLOEXEC)
        return [int.from_bytes(data, sys.byteorder) for _, _, data in rights] if answer else None
    return None


def settle(patience: float, *addresses: str) -> bool:
    """Return once the locks of these devices, or of all, agree with the ledger. False if no gate answers."""
    return _ask(" ".join([SETTLE, *addresses]), patience) is not None


def await_free(function: Function) -> bool:
    """systemd closes its own copy of a lock a moment after the gate."""
    return wait_for(lambda: not groups.is_busy(function), PATIENCE, first_pause=0.001)


def borrow(function: Function) -> int:
    """The device's group, open. The lock is shared with the gate, so it holds throughout, whoever dies."""
    lent = _ask(f"{LEND} {function.address}", PATIENCE)
    return lent[0] if lent else groups.open_group(function)


def lift(function: Function) -> None:
    """For the holder of the device's work lock, until that ends or it borrows the group again."""
    _ask(f"{LIFT} {function.address}", PATIENCE)
    await_free(function)
