"""Polling that backs off."""

from __future__ import annotations

import time
from collections.abc import Callable

FIRST_PAUSE = 0.2
LONGEST_PAUSE = 10.0


def wait_for(condition: Callable[[], object], timeout: float) -> bool:
    """Whether the condition came true in time. It is tried at least once."""
    deadline = time.monotonic() + timeout
    pause = FIRST_PAUSE
    while not condition():
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            return False
        time.sleep(min(pause, remaining))
        pause = min(pause * 1.2, LONGEST_PAUSE)
    return True
