"""Polling that backs off."""

from __future__ import annotations

import time
from collections.abc import Callable

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 10.0


def jittered(pause: float) -> float:
    """Or servers that began together would be polled together for ever. Never longer, so a limit stays one."""
    # Here, because libvirt's hook imports this file, and seldom waits.
    import random

    return pause * random.uniform(0.7, 1)


def wait_for(
    condition: Callable[[], object], timeout: float, longest_pause: float = LONGEST_PAUSE, first_pause: float = 0
) -> bool:
    """Whether the condition came true in time. It is tried at least once."""
    deadline = time.monotonic() + timeout
    pause = first_pause or FIRST_PAUSE
    while not condition():
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return False
        time.sleep(min(jittered(pause), remaining))
        pause = min(pause * 1.3, longest_pause)
    return True
