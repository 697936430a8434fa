"""Has warm_server run the module that is on this Python's standard input, and ends as that does.

It uses the C halves of `socket` and `signal`, because importing the others takes longer than Python's start.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys


def hand_over(address: str) -> None:
    """Return, with the input unread, if there is no server or it declines."""
    request = marshal.dumps((sys.executable, dict(os.environ), os.getcwd()))  # noqa: PTH109
    # Nothing is written to it: its other end closes when this process ends.
    lifeline, _ = os.pipe()
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2, lifeline))
    server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    try:
        server.connect(address)
        server.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
        pid = int(server.recv(16))
    except (OSError, ValueError):
        server.close()
        return
    for number in (_signal.SIGHUP, _signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, lambda received, _: os.killpg(pid, received))
    server.send(b"go")
    os._exit(int(server.recv(16) or 1))
