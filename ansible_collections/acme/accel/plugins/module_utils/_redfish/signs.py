"""What a server is doing, by two signs: its BMC and its probe. When they disagree, the run stops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import progress
from ..errors import AccelError
from ..waiting import wait_for
from .override import SETUP, Armed
from .server_lock import is_noted_as_held
from .stage import Stage
from .starter import SUBJECT

if TYPE_CHECKING:
    from .probe import Probe
    from .system import System, SystemState

# From the end of the self-test to the start of an OS, if one is coming.
_LONGEST_HANDOVER = 120


class Signs:
    def __init__(self, system: System, probe: Probe | None, held: bool, timeout: int) -> None:
        self._system = system
        self._probe = probe
        self._held = held
        self._timeout = timeout
        self.stage = Stage.UNKNOWN
        self.armed = Armed(None, False, False)

    @property
    def idle(self) -> bool:
        return self.stage in (Stage.OFF, Stage.SETUP)

    def look(self) -> Stage:
        state = self._system.state()
        # Here a server may be on its way to setup or to production. Only time tells which.
        state = self._see_out(state, Stage.SELF_TEST, self._timeout)
        state = self._see_out(state, Stage.FIRMWARE, 0 if self._held else min(self._timeout, _LONGEST_HANDOVER))
        self.stage, self.armed = state.stage, state.armed
        if self._is_in_setup():
            self.stage = Stage.SETUP
        if self.idle:
            self.require_silence()
        return self.stage

    def _see_out(self, state: SystemState, stage: Stage, timeout: float) -> SystemState:
        if state.stage is not stage or not timeout:
            return state
        progress.report(SUBJECT, "in its self-test")
        wait_for(lambda: self._system.state().stage is not stage, timeout)
        return self._system.state()

    def _is_in_setup(self) -> bool:
        if self.stage is Stage.FIRMWARE or (self.stage is Stage.SELF_TEST and self._system.make.self_test_is_certain):
            return True
        if self.stage is not Stage.UNKNOWN:
            return False
        if self._held or self.armed.target != SETUP:
            return self._held
        # The mark of a run that was killed, if the probe bears it out.
        if self._probe and (self._probe.answers() or self._probe.blindness()):
            return False
        # An operator may arm one for a single boot too, so that counts only with our own note of it.
        return self.armed.lasting or (self._probe is not None and is_noted_as_held(self._system.make))

    def require_silence(self) -> None:
        """Of a server that runs no OS."""
        if self._probe and self._probe.answers():
            raise AccelError(
                f"{self._probe} answers while this BMC's server ({self._system.identity}) is off or in setup",
                "Check that the BMC and that address are the same server's. If they are, restart the BMC.",
            )

    def await_os(self) -> bool:
        progress.report(SUBJECT, f"waiting up to {self._timeout} s for {self._probe}")
        return self._probe is not None and wait_for(self._probe.answers, self._timeout)

    def require_agreement(self, has_waited: bool = True) -> None:
        """Before a server that may run an OS is reset: its probe answers, or its silence is to be believed."""
        if self._probe is None or self._probe.answers():
            return
        self._probe.require_sight()
        if self._system.state().stage is Stage.OS and (has_waited or not self.await_os()):
            raise AccelError(
                f"its BMC says that an OS runs, but {self._probe} did not answer in {self._timeout} s",
                "Check its console and its network, and that the BMC and that address are the same server's."
                " To start it anew, turn it off first.",
            )

    def require_empty_disk(self) -> None:
        """After a boot from disk that stayed silent. That says something only if the boot got as far as the disk."""
        self.require_agreement()
        stage = self._system.state().stage
        if stage in (Stage.OFF, Stage.SETUP) or (stage is Stage.SELF_TEST and not self._system.has_found_its_disks()):
            where = {Stage.OFF: "off", Stage.SELF_TEST: "still in its self-test", Stage.SETUP: "in firmware setup"}[
                stage
            ]
            raise AccelError(
                f"{self._timeout} s after its start it is {where}, so its disk may not have been tried",
                "Check its console, or raise the boot's timeout.",
            )
