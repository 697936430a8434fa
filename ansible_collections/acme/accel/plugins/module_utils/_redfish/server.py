"""Takes a server to a stage: off, held in firmware setup, or running its operating system."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, NoReturn

from .. import progress
from ..consent import ERASE, INTERRUPT, REINSTALL, Consent
from ..errors import AccelError
from ..waiting import wait_for
from .aftermath import clean_up_after
from .install_watch import InstallWatch
from .override import CD, SETUP
from .signs import Signs
from .stage import Stage
from .starter import SUBJECT, Starter

if TYPE_CHECKING:
    from .card import Card
    from .probe import Probe
    from .slots import Slots
    from .system import System

Result = dict[str, Any]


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
    if not answers:
        return Step.JOIN if installer_inserted else Step.AWAIT
    if reinstall:
        return Step.INSTALL
    return Step.TIDY if installer_inserted else Step.KEEP


def _no_second_boot() -> AccelError:
    return AccelError(
        "it answers, but an install takes two boots and no second was seen: it may have booted the old disk",
        "Check what runs on it and that the installer ends with a reboot, clear the BMC's pending jobs, and run again.",
    )


class Server:
    def __init__(
        self, system: System, wanted: WantedServer, consent: Consent, check_mode: bool, cards: Sequence[Card] = ()
    ) -> None:
        self._system = system
        self._wanted = wanted
        self._consent = consent
        self._check_mode = check_mode
        self._cards = cards
        self._starter = Starter(system, cards, wanted.boot_timeout)
        self._signs = Signs(system, wanted.probe, wanted.held, wanted.boot_timeout)
        self._before = self._signs.look()
        self._reinstall = bool(wanted.image) and consent.allows(REINSTALL)
        self._has_begun = False
        self._installed = False
        self._warnings: list[str] = []

    def reach(self, move: Callable[[Server], Result]) -> Result:
        try:
            return move(self)
        except AccelError as error:
            if self._has_begun:
                clean_up_after(error, self._system, self._wanted.image)
            raise

    def _result(self, changed: bool, stage: Stage, **after: str | None) -> Result:
        diff = {"before": {"stage": self._before.value}, "after": {"stage": stage.value, **after}}
        result = {"changed": changed, "stage": stage.value, "installed": self._installed}
        return {**result, "diff": diff, "warnings": self._warnings}

    def _require_interrupt(self) -> None:
        if not self._signs.idle and not self._consent.allows(INTERRUPT):
            self._consent.require([INTERRUPT], f"it is running ({self._system.identity})", "Once it can be restarted")

    def _prove(self, hold: bool, install: bool) -> None:
        """All that can be proven before an OS is stopped. Nothing is left armed or inserted."""
        system, image = self._system, str(self._wanted.image)
        if hold:
            self._starter.require_setup()
        if not system.offered(*system.make.warm_resets):
            raise AccelError("its BMC offers no reset that leaves its cards their power", "Start it yourself.")
        if install:
            if not system.override.offers(CD):
                raise AccelError("its BMC cannot boot it from a CD", "Check the licence, or leave the image out.")
            system.drive.require_for(image, may_write=not self._check_mode)
        if self._wanted.probe and not self._signs.idle:
            for card in self._cards:
                card.require_visible_boot()
        if self._check_mode:
            return
        self._has_begun = True
        if not self._signs.idle:
            if install:
                system.drive.load(image)
                system.drive.eject()
            self._starter.try_overrides([SETUP] * hold + [CD] * install)

    def powered(self) -> Result:
        return self.setup() if self._before is Stage.OFF else self._result(False, self._before)

    def stopped(self) -> Result:
        is_marked = self._signs.armed.target == SETUP
        if self._before is not Stage.OFF:
            self._require_interrupt()
        if not self._check_mode:
            self._has_begun = True
            if self._before is not Stage.OFF:
                self._starter.power_off(gently=not self._signs.idle)
            if is_marked:
                self._system.override.disarm()
        return self._result(self._before is not Stage.OFF or is_marked, Stage.OFF)

    def setup(self) -> Result:
        if self._before is not Stage.SETUP:
            self._require_interrupt()
            # A card that is down explains a silent server.
            if not self._signs.idle and all(card.is_up() for card in self._cards):
                self._signs.require_agreement(has_waited=False)
            self._prove(hold=True, install=self._reinstall)
            if not self._check_mode:
                if self._before is not Stage.OFF:
                    self._starter.power_off(gently=True)
                self._starter.power_into_setup()
                self._signs.require_silence()
        return self._result(self._before is not Stage.SETUP, Stage.SETUP)

    def running(self) -> Result:
        probe = self._wanted.probe
        if probe is None:
            raise AccelError("nothing would show that its OS is up", "Give `ready`, with the host's SSH address.")
        if self._reinstall and not self._check_mode:
            # Before it is stopped. Its turn may be long in coming, and it may have been started meanwhile.
            self._wanted.slots.take(1, SUBJECT)
            self._signs.look()
        step = self._plan(probe)
        if step is Step.INSTALL:
            self._require_interrupt()
        if step in (Step.AWAIT, Step.BOOT, Step.INSTALL):
            may_erase = bool(self._wanted.image) and self._consent.allows(ERASE) and not self._signs.idle
            hold = bool(self._cards) and self._signs.stage is Stage.OFF
            self._prove(hold, install=step is Step.INSTALL or may_erase)
        if step is not Step.KEEP and not self._check_mode:
            step = self._take(step, probe)
        answers = step in (Step.KEEP, Step.TIDY) or not self._check_mode
        return {
            **self._result(step is not Step.KEEP, Stage.OS, step=step.value),
            "step": step.value,
            "answers": answers,
        }

    def _plan(self, probe: Probe) -> Step:
        signs, drive = self._signs, self._system.drive
        step = decide(signs.idle, not signs.idle and probe.answers(), drive.holds(self._wanted.image), self._reinstall)
        if step is Step.AWAIT:
            # A server that is about to be reinstalled is waited for only if its BMC says that an OS runs.
            answers = (not self._reinstall or signs.stage is Stage.OS) and signs.await_os()
            signs.look()
            step = decide(signs.idle, answers, drive.holds(self._wanted.image), self._reinstall)
        if step is Step.AWAIT:
            signs.require_agreement()
            if self._reinstall:
                return Step.INSTALL
            if not self._consent.allows(INTERRUPT):
                cause = (
                    f"it is on ({self._system.identity}), but {probe} did not answer in {self._wanted.boot_timeout} s"
                )
                self._consent.require([INTERRUPT], cause, "If that is the right address, to boot it from its disk")
        if step is Step.INSTALL and signs.idle:
            probe.require_sight()
        # What a run that was killed has left would divert the next boot.
        is_diverted = signs.armed.target == SETUP or (signs.armed.lasting and signs.armed.target == CD)
        return Step.TIDY if step is Step.KEEP and is_diverted and drive.is_empty else step

    def _take(self, step: Step, probe: Probe) -> Step:
        self._has_begun = True
        if step is Step.TIDY:
            self._system.put_installer_away()
        elif step is Step.INSTALL:
            self._install_anew(probe)
        elif step is Step.JOIN:
            self._wanted.slots.take(1, SUBJECT)
            self._finish_install(probe, InstallWatch.joining(self._system))
            if self._reinstall and not self._installed:
                self._signs.look()
                self._require_interrupt()
                self._prove(hold=False, install=True)
                self._install_anew(probe)
        else:
            self._boot_from_disk(probe)
        return Step.INSTALL if self._installed else step

    def _boot_from_disk(self, probe: Probe) -> None:
        image = self._wanted.image
        if self._system.drive.holds(image):
            self._system.drive.eject()
        self._starter.start_disk()
        if self._signs.await_os():
            return
        self._signs.require_empty_disk()
        if not (image and self._consent.allows(ERASE)):
            self._give_up(probe)
        self._system.drive.require_for(image, may_write=True)
        self._wanted.slots.take(1, SUBJECT)
        # While it waited it may have come up, or a run on another machine may have begun to install it.
        if self._system.drive.holds(image):
            self._finish_install(probe, InstallWatch.joining(self._system))
        elif not probe.answers():
            self._signs.require_empty_disk()
            self._starter.start_installer(image)
            self._finish_install(probe, InstallWatch(self._system, disk_is_empty=True))
            if not self._installed:
                self._warnings.append(
                    f"{self._consent.server} answers since its installer was started, but its BMC showed no second"
                    " boot to prove that the installer ran. Check which OS it runs."
                )

    def _give_up(self, probe: Probe) -> NoReturn:
        cause = f"it is on, but {probe} did not answer in {self._wanted.boot_timeout} s"
        if self._wanted.image:
            # It stays on, so the next run needs consent to restart it as well.
            condition = f"If that is the right address, and this server ({self._system.identity}) may be erased"
            self._consent.require([INTERRUPT, ERASE], f"{cause}, which does not prove it empty", condition)
        raise AccelError(cause, "Check its console and the address, or set accel_image to install it.")

    def _install_anew(self, probe: Probe) -> None:
        old_key = None if self._signs.idle else probe.host_key()
        # By way of setup, which shows that the BMC obeys an override, and that the probe is this server's.
        if not self._signs.idle and self._system.override.offers(SETUP):
            self._starter.reset_into_setup()
        elif not self._signs.idle:
            self._starter.power_off(gently=False)
        self._signs.require_silence()
        self._starter.start_installer(str(self._wanted.image))
        self._finish_install(probe, InstallWatch(self._system))
        if not self._installed:
            raise _no_second_boot()
        if old_key and probe.host_key() == old_key:
            raise AccelError(
                "it has the same SSH host key as before, so its installer may have given up and left the old OS",
                "Check which OS it runs. If the image keeps the host's keys, run again without accel_reinstall.",
            )

    def _finish_install(self, probe: Probe, watch: InstallWatch | None) -> None:
        timeout = self._wanted.install_timeout
        progress.report(SUBJECT, f"installing, until {probe} answers")
        if not (watch.wait_for(probe, timeout) if watch else wait_for(probe.answers, timeout)):
            probe.require_sight()
            raise AccelError(
                f"{probe} did not answer within {timeout} s of the install",
                "Check on its console that the image boots and installs unattended. To try again, turn it off first.",
            )
        if watch and watch.awaits_second_boot:
            raise _no_second_boot()
        self._system.put_installer_away()
        self._installed = bool(watch and watch.is_proven)
