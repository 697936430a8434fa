"""A Redfish system of type DPU, usually behind its host's BMC. It installs from virtual media, and has no version."""

from __future__ import annotations

from functools import cached_property

from ...errors import AccelError
from ...waiting import wait_for
from ..documents import Document
from ..install_watch import InstallWatch
from ..makes.standard import Make
from ..override import CD, DISK, read_armed
from ..stage import BEFORE_AN_OS, Stage, progress_of, standard_stage
from ..system import System
from ..systems import is_dpu
from .base import DPU_MODE, CardState, Family, is_healthy


class StandardDpu(Family):
    _is_reset = False
    _proof: InstallWatch | None = None

    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        return is_dpu(system)

    @cached_property
    def controls(self) -> System:
        return System(Make(self.session, self.system), self.timeout)

    def _probe_answers(self) -> bool | None:
        if not self.probe:
            return None
        if not self._proof:
            return self.probe.answers()
        # Again, because the second boot may have come between the reading and the answer.
        return self._proof.look(self.probe) and self._proof.look(self.probe)

    def read(self, task: str | None) -> CardState:
        # The probe first: once it answers, the override has long been as the boot left it.
        answers = self._probe_answers()
        system = self.session.get(self.system["@odata.id"])
        stage, armed = standard_stage(system), read_armed(system)
        os_runs = None if stage is Stage.UNKNOWN else stage is Stage.OS
        says = "off" if stage is Stage.OFF else progress_of(system)
        booted = bool(os_runs or not says) if answers is None else answers and os_runs is not False
        inserted, to_cd = self.controls.drive.holds(self.image), armed.target == CD
        # The override to the disk is InstallWatch's, and a run that was killed leaves it too.
        was_skipped = (
            not self._proof.is_proven if self._proof else (inserted and armed.disk_once) or (self._is_reset and to_cd)
        )
        return CardState(
            progress=f"{self.probe} is silent" if answers is False else f"its BMC says {says}",
            booted=booted,
            healthy=is_healthy(system),
            os_runs=os_runs,
            answers=answers,
            mode=DPU_MODE,
            staged=inserted and to_cd,
            installing=inserted and not to_cd and not booted and stage not in (Stage.OFF, Stage.SETUP),
            leftovers=inserted or (to_cd and bool(self.image)),
            failure="an OS answers, but nothing shows that the installer ran" if answers and was_skipped else None,
        )

    def require_visible_boot(self) -> None:
        if not self.probe and not progress_of(self.system):
            raise AccelError("its BMC does not report when its OS is up, so no OS can wait for it", "Give it `ready`.")

    def check_installable(self) -> None:
        self.controls.drive.require()
        if not self.controls.override.offers(CD):
            raise AccelError("its BMC cannot boot it from the virtual CD", "Leave the image out.")
        if not self.probe:
            raise AccelError("nothing would tell its OS from its installer", "Give it `ready`.")

    def install(self) -> str | None:
        # Armed before the image goes in: "inserted and not armed" then always means that the installer has started.
        self.controls.drive.eject()
        self.controls.override.arm(CD)
        return self.insert(str(self.image))

    def insert(self, image: str) -> str | None:
        self.controls.drive.load(image)
        return None

    def restart(self) -> None:
        self.controls.restart()

    def boot_staged(self) -> None:
        self.restart()
        if not wait_for(lambda: not (self.probe and self.probe.answers()), self.timeout):
            raise AccelError(f"{self.probe} still answers after the card's reset", "Check that it is this card's.")
        self._is_reset = True
        if self.controls.override.offers(DISK):
            self._proof = InstallWatch(self.controls)
            # Now, because other cards may keep this run busy until the installer has ended.
            wait_for(self._has_left_self_test, self.timeout)

    def _has_left_self_test(self) -> bool:
        state = self.controls.state()
        return self._probe_answers() or (state.armed.target != CD and state.stage not in BEFORE_AN_OS)

    def tidy(self) -> None:
        self.controls.put_installer_away()
