"""Counts a server's boots. Redfish does not say what it booted from, but an installer is followed by a second boot."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..waiting import jittered
from .system import Stage, System

# A self-test is sure to be seen only if it spans several looks.
LOOKS_PER_BOOT = 5
SHORTEST_PAUSE, LONGEST_PAUSE = 0.25, 10.0


class BootCounter:
    def __init__(self, system: System) -> None:
        self._system = system
        self._looks_by_boot: list[int] = []

    @property
    def booted_only_once(self) -> bool:
        """False too where the BMC does not show self-tests, or they are too short to count."""
        return len(self._looks_by_boot) == 1 and self._looks_by_boot[0] >= LOOKS_PER_BOOT

    def wait_for(self, condition: Callable[[], object], timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        pause, was_testing = SHORTEST_PAUSE, False
        while not condition():
            if time.monotonic() > deadline:
                return False
            state = self._system.state()
            testing = state.stage is Stage.SELF_TEST
            if testing and not was_testing:
                self._looks_by_boot.append(0)
            if testing:
                self._looks_by_boot[-1] += 1
            # The pause grows only during a self-test, and so stays well short of the next one.
            if not state.reports_progress or (testing and self._looks_by_boot[-1] >= LOOKS_PER_BOOT):
                pause = min(pause * 1.1, LONGEST_PAUSE)
            was_testing = testing
            time.sleep(jittered(pause if self._looks_by_boot or not state.reports_progress else 4 * SHORTEST_PAUSE))
        return True
