"""NVIDIA BlueField-2 and -3: a bundle (BFB) is streamed through rshim by the card's own BMC."""

from __future__ import annotations

import time
from functools import cached_property

from ...errors import AccelError
from ...waiting import wait_for
from ..addresses import image_url
from ..documents import Document, action, canonical, dig, link, links, string
from ..tasks import INSTALL_WINDOW, Task, find_task, start_task, transfer_stage, update_tasks
from .base import DPU_MODE, NIC_MODE, CardState, Family, is_healthy

# The BMC samples the card every 30 s, so for a while it may still show the old OS as running.
STALE_WINDOW = 90
RSHIM_TIMEOUT = 60
_MODE_NAMES = {DPU_MODE: "DpuMode", NIC_MODE: "NicMode"}
# NVIDIA's procedure for a change of mode, before the power cycle.
_ARM_RESTARTS = 2


class BlueField(Family):
    _task_missed_at: float | None = None

    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        # Under a host's BMC it is a standard DPU, with none of NVIDIA's own resources.
        named = "bluefield" in f"{string(system, 'Id')} {string(system, 'Model')}".lower()
        return named and (string(system, "SystemType") != "DPU" or (string(root, "Vendor") or "").lower() == "nvidia")

    @cached_property
    def _update_service(self) -> Document:
        return self.session.find(link(self.session.root, "UpdateService")) or {}

    @property
    def _os_inventory(self) -> str:
        return f"{canonical(str(link(self._update_service, 'FirmwareInventory')))}/DPU_OS"

    def _nvidia(self) -> Document | None:
        return self.session.find(link(self.system, "Oem", "Nvidia"))

    def _bios(self) -> Document | None:
        # Older BMCs answer 500 here in NIC mode.
        return self.session.find(link(self.system, "Bios"), optional=True)

    @cached_property
    def _mode(self) -> str | None:
        """Read once: only a power cycle changes it."""
        places = [lambda: string(self._nvidia(), "Mode"), lambda: string(self._bios(), "Attributes", "NicMode")]
        # A BlueField-2 has it in the second.
        if "bluefield-2" in (string(self.system, "Model") or "").lower():
            places.reverse()
        name = places[0]() or places[1]()
        return next((mode for mode, known in _MODE_NAMES.items() if known == name), None)

    def _progress(self) -> str | None:
        return string(self.session.get(self.system["@odata.id"]), "BootProgress", "OemLastState")

    def read(self, task: str | None) -> CardState:
        # Tasks first: read the other way round, an old OS could pass for the result of a finished task.
        tasks = update_tasks(self.session)
        system = self.session.get(self.system["@odata.id"])
        progress = string(system, "BootProgress", "OemLastState")
        # In NIC mode the card runs no OS, and has no version to report.
        booted = progress == ("UEFI" if self._mode == NIC_MODE else "OsIsRunning")
        version = string(self.session.find(self._os_inventory), "Version")
        ours = find_task(tasks, task)
        return CardState(
            progress=f"its BMC says {progress}",
            booted=booted,
            healthy=is_healthy(system),
            version=version,
            versioned=self._mode != NIC_MODE or bool(version),
            mode=self._mode,
            transfer=transfer_stage(tasks),
            installing=progress == "FirmwareUpdateInProgress"
            # A clock that has gone back cannot say how long ago the task ended.
            or (ours is not None and not ours.running and ours.age is None and self._has_just_lost_task())
            or (bool(task) and not ours and self._has_just_lost_task())
            or any(self._may_be_installing(each, booted) for each in tasks),
            failure=ours.failure if ours else None,
        )

    def _has_just_lost_task(self) -> bool:
        """A BMC that restarts forgets its tasks, whether they worked or not. The version will tell."""
        self._task_missed_at = self._task_missed_at or time.monotonic()
        return time.monotonic() - self._task_missed_at < min(STALE_WINDOW, self.timeout)

    def _may_be_installing(self, task: Task, booted: bool) -> bool:
        # A finished task means transferred, not installed.
        if task.running or task.failure or task.age is None:
            return False
        if not booted:
            return task.age < INSTALL_WINDOW
        other_image = self.image and task.request and self.image.partition("://")[2] not in task.request
        return task.age < STALE_WINDOW and not other_image

    def set_mode(self, mode: str) -> None:
        nvidia = self._nvidia()
        if nvidia and string(nvidia, "Mode"):
            self.session.post(action(nvidia, "Mode.Set"), {"Mode": _MODE_NAMES[mode]})
        else:
            pending = (
                link(self._bios(), "@Redfish.Settings", "SettingsObject") or f"{link(self.system, 'Bios')}/Settings"
            )
            self.session.patch(pending, {"Attributes": {"NicMode": _MODE_NAMES[mode]}})
        for _ in range(_ARM_RESTARTS):
            self._restart_arm()

    def _restart_arm(self) -> None:
        before = self._progress()
        self.session.post(action(self.system, "ComputerSystem.Reset"), {"ResetType": "GracefulRestart"})
        wait_for(lambda: self._progress() != before, min(STALE_WINDOW, self.timeout))
        wait_for(lambda: self._progress() == before, self.timeout)

    def check_installable(self) -> None:
        image_url(self.image, ("http", "https"))
        action(self._update_service, "UpdateService.SimpleUpdate")

    def install(self) -> str | None:
        scheme, _, location = str(self.image).partition("://")
        self._take_rshim()
        # NVIDIA's clients send the URI without its scheme, and the target without its leading slash.
        body = {"TransferProtocol": scheme.upper(), "ImageURI": location, "Targets": [self._os_inventory.lstrip("/")]}
        target = action(self._update_service, "UpdateService.SimpleUpdate")
        return start_task(self.session, lambda: self.session.post(target, body))

    def _take_rshim(self) -> None:
        nvidia = self._nvidia()
        if nvidia and string(nvidia, "HostRshim") == "Enabled":
            self.session.post(action(nvidia, "HostRshim.Set"), {"HostRshim": "Disabled"})

        managers = links(self.system, "Links", "ManagedBy")
        path = link(self.session.find(next(iter(managers), None)), "Oem", "Nvidia")
        if not path:
            raise AccelError("its BMC has no rshim setting", "Update the BMC to 24.10 or later.")

        def bmc_has_rshim() -> bool:
            return dig(self.session.get(path), "BmcRShim", "BmcRShimEnabled") is True

        if not bmc_has_rshim():
            self.session.patch(path, {"BmcRShim": {"BmcRShimEnabled": True}})
            if not wait_for(bmc_has_rshim, min(self.timeout, RSHIM_TIMEOUT)):
                raise AccelError("its BMC did not get rshim", "Stop the rshim service on the host, and run again.")
