"""Follows an install, and looks for proof that the installer ran.

Redfish does not say what a server booted from, but an installer is followed by a second boot. So once the override to
the CD is used up, one to the disk is armed as a tripwire: only a second boot uses that up.
"""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ..waiting import LONGEST_PAUSE, jittered
from .documents import RefusedError, UnreachableError
from .override import CD, DISK, LockedInPostError
from .stage import BEFORE_AN_OS, Stage

if TYPE_CHECKING:
    from .probe import Probe
    from .system import System, SystemState

_SHORTEST_PAUSE = 0.1


class InstallWatch:
    def __init__(self, system: System, disk_is_empty: bool = False) -> None:
        """`disk_is_empty`: the disk was tried, and the BMC saw no OS start."""
        self._system = system
        self._disk_is_empty = disk_is_empty
        self._awaits_installer = True
        self._has_seen_self_test = False
        self._has_seen_os = False
        self._tripwire_is_set = False
        self.is_proven = False

    @classmethod
    def joining(cls, system: System) -> InstallWatch | None:
        """An image in the drive proves nothing by itself. An override that another run armed with it does."""
        armed = system.state().armed
        if armed.target != CD and not armed.disk_once:
            return None
        watch = cls(system)
        watch._awaits_installer, watch._tripwire_is_set = armed.target == CD, armed.disk_once
        # With a one-time override still armed, a running OS is the old one.
        watch._has_seen_self_test = armed.lasting
        return watch

    @property
    def awaits_second_boot(self) -> bool:
        return self._tripwire_is_set and not self.is_proven

    def wait_for(self, probe: Probe, timeout: float) -> bool:
        """Whether it answers at the end. Before the second boot, what answers may be the installer."""
        begun = time.monotonic()
        while True:
            answers, elapsed = self.look(probe), time.monotonic() - begun
            if (answers and not self.awaits_second_boot) or elapsed > timeout:
                return answers
            time.sleep(jittered(min(max(_SHORTEST_PAUSE, elapsed / 5), LONGEST_PAUSE)))

    def look(self, probe: Probe) -> bool:
        """Whether it answers."""
        # A BMC that is away is no reason to pull the image from under an installer.
        with suppress(UnreachableError):
            if self._awaits_installer:
                return self._look_for_installer(probe)
            if not self.is_proven:
                self._look_for_second_boot(self._system.state())
        return not self._awaits_installer and probe.answers()

    def _look_for_installer(self, probe: Probe) -> bool:
        state = self._system.state()
        answers = probe.answers()
        if not answers and self._is_past_post(state):
            self._set_tripwire()
            self._has_seen_os = state.stage is Stage.OS
            # A slow BMC or controller may have set it only after the second boot.
            answers = probe.answers()
        if answers:
            # It is too late to wait for the tripwire.
            state = self._system.state()
            self.is_proven = self._has_tripped(state) or (self._disk_is_empty and state.stage is Stage.OS)
            self._tripwire_is_set = False
        return answers

    def _has_tripped(self, state: SystemState) -> bool:
        return self._tripwire_is_set and not state.armed.disk_once

    def _look_for_second_boot(self, state: SystemState) -> None:
        self.is_proven = self._has_tripped(state) or (self._has_seen_os and state.stage in BEFORE_AN_OS)
        self._has_seen_os |= state.stage is Stage.OS

    def _is_past_post(self, state: SystemState) -> bool:
        self._has_seen_self_test |= state.stage is Stage.SELF_TEST
        # A lasting override is never used up, but a BMC that locks refuses the tripwire until its time has come.
        if state.armed.target != CD or (state.armed.lasting and self._system.override.locks_in_post):
            return state.stage in (Stage.OS, Stage.UNKNOWN)
        # Before a self-test, a running OS may be a stale reading.
        return state.stage is Stage.OS and self._has_seen_self_test

    def _set_tripwire(self) -> None:
        with suppress(LockedInPostError):
            with suppress(RefusedError):
                self._tripwire_is_set = self._system.override.offers(DISK) and self._system.override.arm_disk_once()
            # Or a lasting override would start the installer again.
            if not self._tripwire_is_set:
                self._system.override.disarm()
            self._awaits_installer = False
