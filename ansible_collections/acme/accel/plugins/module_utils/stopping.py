"""A task ends when its run does, and closes its sessions on the way out."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = (signal.SIGINT, signal.SIGTERM)
_PAUSE = 0.1


class _Stopped(BaseException):
    pass


@contextmanager
def unwinding_on_signal() -> Iterator[None]:
    """The signal takes its usual course once everything inside has been closed."""

    def stop(number: int, _: object) -> None:
        # Ansible follows Ctrl-C with a SIGTERM, which would land in the logout.
        for each in _STOPS:
            signal.signal(each, signal.SIG_IGN)
        raise _Stopped(number)

    handlers = {number: signal.signal(number, stop) for number in _STOPS}
    try:
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    except _Stopped as stopped:
        signal.raise_signal(stopped.args[0])
        raise


def end_with(parent: int) -> None:
    """Ansible's workers leave the terminal's session, so nothing tells them when the run is killed or hung up on."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PAUSE)
        signal.pthread_kill(main, signal.SIGTERM)

    main = threading.get_ident()
    threading.Thread(target=watch, name="end with the run", daemon=True).start()
