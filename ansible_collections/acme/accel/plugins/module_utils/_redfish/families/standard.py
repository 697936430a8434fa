"""A Redfish system of type DPU, usually behind its host's BMC. It installs from virtual media, and has no version."""

from __future__ import annotations

from functools import cached_property

from ...errors import AccelError
from ...waiting import wait_for
from ..documents import Document
from ..makes.standard import Make
from ..override import CD, read_armed
from ..stage import Stage, progress_of, standard_stage
from ..system import System
from ..systems import is_dpu
from .base import DPU_MODE, CardState, Family, is_healthy


class StandardDpu(Family):
    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        return is_dpu(system)

    @cached_property
    def controls(self) -> System:
        return System(Make(self.session, self.system), self.timeout)

    def read(self, task: str | None) -> CardState:
        system = self.session.get(self.system["@odata.id"])
        stage = standard_stage(system)
        by_bmc = stage is Stage.OS if progress_of(system) else stage is not Stage.OFF
        booted = self.probe.answers() if self.probe else by_bmc
        inserted, armed = self.controls.drive.holds(self.image), read_armed(system).target == CD
        return CardState(
            progress=f"{self.probe} is silent" if self.probe else progress_of(system) or "off",
            booted=booted,
            healthy=is_healthy(system),
            mode=DPU_MODE,
            staged=inserted and armed,
            installing=inserted and not armed and not booted,
            leftovers=inserted or (armed and bool(self.image)),
        )

    def check_installable(self) -> None:
        self.controls.drive.require()
        if not self.probe:
            raise AccelError("nothing would tell its OS from its installer", "Give it `ready`.")

    def install(self) -> str | None:
        # Armed before the image goes in: "inserted and not armed" then always means that the installer has started.
        self.controls.drive.eject()
        self.controls.override.arm(CD)
        try:
            return self.insert(str(self.image))
        except AccelError:
            self.tidy()
            raise

    def insert(self, image: str) -> str | None:
        self.controls.drive.load(image)
        return None

    def restart(self) -> None:
        self.controls.restart()

    def boot_staged(self) -> None:
        self.restart()
        if not wait_for(lambda: not (self.probe and self.probe.answers()), self.timeout):
            raise AccelError(f"{self.probe} still answers after the card's reset", "Check that it is this card's.")

    def tidy(self) -> None:
        self.controls.put_installer_away()
