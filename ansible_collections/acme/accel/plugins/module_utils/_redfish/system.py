"""A system's state and its controls: power, the boot override and virtual media."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import AccelError
from ..waiting import wait_for
from .actions import Action
from .documents import RefusedError, UnreachableError
from .identity import Identity
from .media import Drive
from .override import Armed, Override
from .patience import LONGEST_ABSENCE, TIME_TO_SHOW, until_done
from .stage import Stage
from .watch import Watch

if TYPE_CHECKING:
    from .makes.standard import Make

READ_BACK_TIMEOUT = 60
SHUTDOWN_TIMEOUT = 300
# An iDRAC 10 refuses to power on for a minute after a power-off, and NVIDIA's tools allow any make two.
POWER_ON_TIMEOUT = 120


@dataclass(frozen=True)
class SystemState:
    stage: Stage
    armed: Armed


class System:
    def __init__(self, make: Make, timeout: int) -> None:
        self.make = make
        self._session = make.session
        self._timeout = timeout
        self._read_back_timeout = min(timeout, READ_BACK_TIMEOUT)
        self.identity = Identity(make.session, make.system)
        self.override = Override(make, self._read_back_timeout)
        self.drive = Drive(make, self._read_back_timeout)
        self.was_reset = False

    def _read(self) -> SystemState:
        system = self._session.get(self.make.system["@odata.id"])
        return SystemState(self.make.stage(system), self.override.read(system))

    def state(self) -> SystemState:
        """A BMC may drop out for a while as its server changes power."""
        return Watch(self._read).until(lambda _: True, max(self._read_back_timeout, LONGEST_ABSENCE))

    def has_found_its_disks(self) -> bool:
        return self.make.has_found_its_disks(self._session.get(self.make.system["@odata.id"]))

    @cached_property
    def _reset_action(self) -> Action:
        return Action(self._session, self.make.system, "ComputerSystem.Reset")

    def offered(self, *kinds: str) -> list[str]:
        """Those of `kinds` that the BMC lists, or all if it lists none."""
        listed = self._reset_action.allowed("ResetType")
        return [kind for kind in kinds if kind in listed or not listed]

    def _reset(self, kind: str, before: SystemState) -> None:
        target = self._reset_action.target
        try:
            # Where only the use of an override can show a reset, that takes a whole self-test.
            is_slow = before.stage is Stage.UNKNOWN and before.armed.target and not before.armed.lasting
            until_done(
                lambda: self._session.post(target, {"ResetType": kind}),
                lambda: self.state() != before,
                self._timeout if is_slow else TIME_TO_SHOW,
            )
        except UnreachableError:
            # It may have taken effect.
            self.was_reset = True
            raise
        self.was_reset = True

    def _is_off(self) -> bool:
        return self.state().stage is Stage.OFF

    def power_on(self) -> None:
        before, deadline = self.state(), time.monotonic() + POWER_ON_TIMEOUT

        def is_accepted() -> bool:
            try:
                self._reset(self._reset_action.best("ResetType", "On", "ForceOn"), before)
            except RefusedError as error:
                if error.status != 409 or time.monotonic() > deadline:
                    raise
                return not self._is_off()
            return True

        wait_for(is_accepted, math.inf)
        if not wait_for(lambda: not self._is_off(), self._timeout):
            raise AccelError("it did not power on", "See the BMC's log.")

    def power_off(self, gently: bool) -> None:
        for kind in self.offered(*["GracefulShutdown"] * gently, "ForceOff"):
            before = self.state()
            if before.stage is not Stage.OFF:
                self._reset(kind, before)
            if wait_for(self._is_off, min(self._timeout, SHUTDOWN_TIMEOUT)):
                return
        raise AccelError("it did not power off", "See the BMC's log.")

    def restart(self, kinds: list[str] | None = None) -> str | None:
        """Powers it on or, since cutting the power would restart the cards, resets it warm, and says how."""
        before = self.state()
        if before.stage is Stage.OFF:
            self.power_on()
            return None
        # A graceful restart may be ignored. That shows only where a restart is sure to change the reading.
        can_tell = not before.armed.lasting and (before.stage in (Stage.OS, Stage.SETUP) or before.armed.target)
        for kind in kinds or self.offered(*self.make.warm_resets):
            self._reset(kind, before)
            is_sure = kind != "GracefulRestart" or not can_tell
            if is_sure or wait_for(lambda: self.state() != before, min(self._timeout, SHUTDOWN_TIMEOUT)):
                return kind
        raise AccelError("it did not restart", "See its console and the BMC's log.")

    def put_installer_away(self) -> None:
        # Left armed, the next reboot of a working system would erase it.
        self.override.disarm(disk_too=True)
        self.drive.eject()
