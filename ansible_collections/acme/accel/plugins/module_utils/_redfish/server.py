"""Takes a server to a stage: off, held in firmware setup, or running its operating system."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from .. import progress
from ..consent import ERASE, INTERRUPT, REINSTALL, Consent
from ..errors import AccelError
from ..waiting import wait_for
from .addresses import Probe
from .boot_counter import BootCounter
from .slots import Slots
from .system import Stage, System, SystemState

SHUTDOWN_TIMEOUT = 300
_SUBJECT = "server"


@dataclass(frozen=True)
class WantedServer:
    image: str | None
    probe: Probe | None
    held: bool
    """This run has put the server in setup. It matters only where the BMC cannot say so."""
    boot_timeout: int
    install_timeout: int
    slots: Slots


class Step(Enum):
    KEEP = "keep"
    TIDY = "eject the installer"
    JOIN = "wait for the install that is under way"
    AWAIT = "wait for the operating system"
    BOOT = "boot from disk"
    INSTALL = "install"


def decide(idle: bool, answers: bool, installer_inserted: bool, reinstall: bool) -> Step:
    """Silence never leads straight to an install: the disk is always tried first."""
    if idle:
        return Step.INSTALL if reinstall else Step.BOOT
    if installer_inserted:
        return Step.TIDY if answers else Step.JOIN
    if reinstall:
        return Step.INSTALL
    return Step.KEEP if answers else Step.AWAIT


class Server:
    def __init__(self, system: System, wanted: WantedServer, consent: Consent, check_mode: bool) -> None:
        self._system = system
        self._wanted = wanted
        self._consent = consent
        self._check_mode = check_mode
        self._installed = False
        self._look()

    def _look(self) -> None:
        state = self._system.state()
        # In its self-test a server may be on its way to setup or to production. Only time tells which.
        if state.stage is Stage.SELF_TEST:
            progress.report(_SUBJECT, "in its self-test")
            wait_for(lambda: self._system.state().stage is not Stage.SELF_TEST, self._wanted.boot_timeout)
            state = self._system.state()
        self._stage = Stage.SETUP if self._is_held(state) else state.stage
        self._idle = self._stage in (Stage.OFF, Stage.SETUP)

    def _is_held(self, state: SystemState) -> bool:
        return self._wanted.held and state.stage is Stage.UNKNOWN and not state.reports_progress

    def _result(self, changed: bool, stage: Stage, **after: str | None) -> dict[str, Any]:
        diff = {"before": {"stage": self._stage.value}, "after": {"stage": stage.value, **after}}
        return {"changed": changed, "stage": stage.value, "installed": self._installed, "diff": diff}

    def _require_interrupt(self) -> None:
        if not self._idle:
            self._consent.require([INTERRUPT], "it is running", "Once it can be restarted")

    def powered(self) -> dict[str, Any]:
        return self.setup() if self._stage is Stage.OFF else self._result(False, self._stage)

    def stopped(self) -> dict[str, Any]:
        if self._stage is not Stage.OFF:
            self._require_interrupt()
            if not self._check_mode:
                self._power_off(gently=not self._idle)
        return self._result(self._stage is not Stage.OFF, Stage.OFF)

    def setup(self) -> dict[str, Any]:
        if self._stage is not Stage.SETUP:
            if not self._system.offers("Target", "BiosSetup"):
                raise AccelError(
                    "its BMC cannot hold it in firmware setup, so its OS would start with its cards",
                    "Power it on yourself, once that is safe, and run again.",
                )
            self.stopped()
            if not self._check_mode:
                self._enter_setup()
        return self._result(self._stage is not Stage.SETUP, Stage.SETUP)

    def running(self) -> dict[str, Any]:
        image, probe = self._wanted.image, self._wanted.probe
        if probe is None:
            raise AccelError("nothing would show that its OS is up", "Give `ready`, with the host's SSH address.")
        reinstall = bool(image) and self._consent.allows(REINSTALL)
        if reinstall and not self._check_mode:
            # Before it is stopped. Its turn may be long in coming, and it may have been started meanwhile.
            self._wanted.slots.take(1, _SUBJECT)
            self._look()
        inserted = self._system.drive.holds(image)
        step = decide(self._idle, probe.answers(), inserted, reinstall)
        if step is Step.AWAIT and self._await_os(probe):
            step = Step.KEEP
        if step is Step.AWAIT and not self._consent.allows(INTERRUPT):
            self._give_up(probe)
        if step is Step.INSTALL:
            self._require_interrupt()
        if step is Step.KEEP or self._check_mode:
            result = self._result(step is not Step.KEEP, Stage.OS, step=step.value)
            return {**result, "step": step.value, "answers": step in (Step.KEEP, Step.TIDY)}

        if step is Step.INSTALL:
            self._reinstall(probe)
        elif step is Step.TIDY:
            self._system.put_installer_away()
        elif step is Step.JOIN:
            self._wanted.slots.take(1, _SUBJECT)
            self._finish_install(probe)
        else:
            self._boot_from_disk(probe, inserted)
        done = (Step.INSTALL if self._installed else step).value
        return {**self._result(True, Stage.OS, step=done), "step": done, "answers": True}

    def _await_os(self, probe: Probe) -> bool:
        progress.report(_SUBJECT, f"waiting up to {self._wanted.boot_timeout} s for {probe}")
        return wait_for(probe.answers, self._wanted.boot_timeout)

    def _power_off(self, gently: bool) -> None:
        progress.report(_SUBJECT, "shutting down")
        for kind in ("GracefulShutdown", "ForceOff") if gently else ("ForceOff",):
            self._system.reset(kind)
            timeout = min(self._wanted.boot_timeout, SHUTDOWN_TIMEOUT)
            if wait_for(lambda: self._system.state().stage is Stage.OFF, timeout):
                return
        raise AccelError("it did not power off", "See the BMC's log.")

    def _start(self, target: str | None) -> None:
        self._system.boot_once_from(target)
        self._system.restart()

    def _enter_setup(self) -> None:
        def has_arrived() -> bool:
            state = self._system.state()
            if state.reports_progress:
                # While the override is unused, a running OS is a stale reading from the last boot.
                return state.stage is Stage.SETUP or (state.stage is Stage.OS and state.override is None)
            return state.stage is not Stage.OFF and state.override is None

        progress.report(_SUBJECT, "starting into firmware setup")
        self._start("BiosSetup")
        wait_for(has_arrived, self._wanted.boot_timeout)
        state = self._system.state()
        if state.stage is Stage.OFF or (state.reports_progress and state.stage is not Stage.SETUP):
            if state.stage is not Stage.OFF:
                self._power_off(gently=True)
            self._system.boot_once_from(None)
            raise AccelError(
                "it did not stop in firmware setup, so it was turned off",
                "Clear the BMC's pending jobs or restart it, and run again.",
                changed=True,
            )

    def _boot_from_disk(self, probe: Probe, installer_inserted: bool) -> None:
        if installer_inserted:
            self._system.drive.eject()
        self._start(None)
        if self._await_os(probe):
            return
        if not (self._wanted.image and self._consent.allows(ERASE)):
            self._give_up(probe)
        probe.require_resolvable()
        self._wanted.slots.take(1, _SUBJECT)
        # It may have come up while it waited for its turn.
        if not probe.answers():
            self._install(probe)

    def _give_up(self, probe: Probe) -> None:
        cause = f"it is on, but {probe} did not answer in {self._wanted.boot_timeout} s"
        if self._wanted.image:
            # It stays on, so the next run needs consent to restart it as well.
            condition = "If that is the right address and its disks may be erased"
            self._consent.require([INTERRUPT, ERASE], f"{cause}, which does not prove it empty", condition)
        raise AccelError(cause, "Check its console and the address, or set accel_image to install it.")

    def _reinstall(self, probe: Probe) -> None:
        self._system.drive.require()
        # By way of setup, which shows that the BMC obeys an override, and that the probe is this server's.
        if self._stage is not Stage.SETUP and self._system.offers("Target", "BiosSetup"):
            self._enter_setup()
        elif not self._idle:
            self._power_off(gently=False)
        if probe.answers():
            raise AccelError(
                f"{probe} answers while this BMC's server runs no OS, so nothing was installed",
                "Check that the BMC and that address are the same server's.",
                changed=True,
            )
        self._install(probe, BootCounter(self._system))

    def _install(self, probe: Probe, boots: BootCounter | None = None) -> None:
        try:
            self._system.drive.load(str(self._wanted.image))
            self._start("Cd")
        except AccelError:
            self._system.put_installer_away()
            raise
        self._finish_install(probe, boots)

    def _finish_install(self, probe: Probe, boots: BootCounter | None = None) -> None:
        progress.report(_SUBJECT, f"installing, until {probe} answers")
        answered = (boots.wait_for if boots else wait_for)(probe.answers, self._wanted.install_timeout)
        self._system.put_installer_away()
        if not answered:
            raise AccelError(
                f"{probe} did not answer within {self._wanted.install_timeout} s of the install",
                "Check on its console that it boots the image, and that the image installs unattended.",
                changed=True,
            )
        if boots and boots.booted_only_once:
            raise AccelError(
                "it answers after one boot, where an install takes two: the BMC seems to have booted the old disk",
                "Check which OS it runs, clear the BMC's pending jobs, and run again.",
                changed=True,
            )
        self._installed = True
