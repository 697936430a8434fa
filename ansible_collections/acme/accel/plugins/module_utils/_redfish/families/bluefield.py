"""NVIDIA BlueField-2 and -3: a bundle (BFB) is streamed through rshim by the card's own BMC."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property

from ...errors import AccelError
from ...waiting import wait_for
from ..addresses import image_url
from ..documents import Document, action, array, canonical, dig, link, links, string
from ..tasks import INSTALL_WINDOW, Task, find_task, start_task, transfer_stage
from .base import DPU_MODE, NIC_MODE, CardState, Family, is_healthy

# The BMC samples the card every 30 s, so for a while it may still show the old OS as running.
STALE_WINDOW = 90
RSHIM_TIMEOUT = 60
_UPDATE_BMC = "Update the BMC to 24.10 or later: bmc_firmware can send it the file."
_MODE_NAMES = {DPU_MODE: "DpuMode", NIC_MODE: "NicMode"}
# NVIDIA's procedure for a change of mode, before the power cycle.
_ARM_RESTARTS = 2
# As BMC 24.10 says it, and as 23.10 does.
_RUNNING = ("OsIsRunning", "OSRunning")


def _progress(system: Document) -> str | None:
    return string(system, "BootProgress", "OemLastState") or string(system, "BootProgress", "LastState")


def _protocols(offered: list[object]) -> Iterator[str]:
    """BMC 23.10 has its list inside another."""
    for each in offered:
        yield from _protocols(each) if isinstance(each, list) else [str(each).upper()]


class BlueField(Family):
    _task_missed_at: float | None = None
    _has_borrowed_rshim = False
    _os_version: str | None = None

    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        # Under a host's BMC it is a standard DPU, with none of NVIDIA's own resources.
        named = "bluefield" in f"{string(system, 'Id')} {string(system, 'Model')}".lower()
        return named and (string(system, "SystemType") != "DPU" or (string(root, "Vendor") or "").lower() == "nvidia")

    @cached_property
    def _update_service(self) -> Document:
        return self.session.find(link(self.session.root, "UpdateService")) or {}

    def _inventory(self, name: str) -> str:
        return f"{canonical(str(link(self._update_service, 'FirmwareInventory')))}/{name}"

    def _version(self, name: str) -> str | None:
        return string(self.session.find(self._inventory(name)), "Version")

    def nic_firmware(self) -> str | None:
        return self._version("DPU_NIC")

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

    def _has_booted(self, system: Document) -> bool:
        # In NIC mode the card runs no OS, and has no version to report.
        return _progress(system) in (("UEFI", "OSRunning") if self._mode == NIC_MODE else _RUNNING)

    def is_up(self) -> bool:
        system = self.session.get(self.system["@odata.id"])
        return self._has_booted(system) and is_healthy(system)

    def read(self, task: str | None) -> CardState:
        # Tasks first: read the other way round, an old OS could pass for the result of a finished task.
        tasks = self.tasks.read()
        system = self.session.get(self.system["@odata.id"])
        progress, booted = _progress(system), self._has_booted(system)
        ours = find_task(tasks, task)
        # It cannot change between our request and the card's next boot.
        if not self._os_version or not ours or ours.failure or (booted and not ours.running):
            self._os_version = self._version("DPU_OS")
        version = self._os_version
        return CardState(
            progress=f"its BMC says {progress}",
            booted=booted,
            healthy=is_healthy(system),
            os_runs=booted if progress and self._mode != NIC_MODE else None,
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
            # The BMC forgets its tasks when the card loses power.
            has_kept_power=any(not each.running and not each.failure for each in tasks),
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
        def progress() -> str | None:
            return _progress(self.session.get(self.system["@odata.id"]))

        before = progress()
        self.session.post(action(self.system, "ComputerSystem.Reset"), {"ResetType": "GracefulRestart"})
        wait_for(lambda: progress() != before, min(STALE_WINDOW, self.timeout))
        wait_for(lambda: progress() == before, self.timeout)

    def check_installable(self) -> None:
        scheme = str(image_url(self.image, ("http", "https"))).partition("://")[0].upper()
        action(self._update_service, "UpdateService.SimpleUpdate")
        update = dig(self._update_service, "Actions", "#UpdateService.SimpleUpdate")
        offered = list(_protocols(array(update, "TransferProtocol@Redfish.AllowableValues")))
        if offered and scheme not in offered:
            raise AccelError(f"its BMC fetches a bundle only by {' or '.join(offered)}, not by {scheme}", _UPDATE_BMC)
        if not self._rshim_setting:
            raise AccelError("its BMC has no rshim setting", _UPDATE_BMC)

    def install(self) -> str | None:
        scheme, _, location = str(self.image).partition("://")
        self._borrow_rshim()
        # NVIDIA's clients send the URI without its scheme, and the target without its leading slash.
        targets = [self._inventory("DPU_OS").lstrip("/")]
        body = {"TransferProtocol": scheme.upper(), "ImageURI": location, "Targets": targets}
        target = action(self._update_service, "UpdateService.SimpleUpdate")
        return start_task(self.session, lambda: self.session.post(target, body))

    @cached_property
    def _rshim_setting(self) -> str | None:
        manager = self.session.find(next(iter(links(self.system, "Links", "ManagedBy")), None))
        return link(manager, "Oem", "Nvidia")

    def _bmc_has_rshim(self) -> bool:
        return dig(self.session.find(self._rshim_setting), "BmcRShim", "BmcRShimEnabled") is True

    def _ask_for_rshim(self, enabled: bool) -> None:
        self.session.patch(str(self._rshim_setting), {"BmcRShim": {"BmcRShimEnabled": enabled}})

    def _borrow_rshim(self) -> None:
        """It is free while no driver runs on the host. So the host's own right to it, HostRshim, is left alone."""
        if self._bmc_has_rshim():
            return
        self._has_borrowed_rshim = True
        # NVIDIA's own tool also turns it off and on once more.
        for _ in range(2):
            self._ask_for_rshim(True)
            if wait_for(self._bmc_has_rshim, min(self.timeout, RSHIM_TIMEOUT)):
                return
            self._ask_for_rshim(False)
        raise AccelError("its BMC did not get rshim", "Stop the rshim service on the host, and run again.")

    def tidy(self) -> None:
        # While the BMC has rshim, the host cannot. A bundle that is on its way still needs it.
        if self._has_borrowed_rshim and not transfer_stage(self.tasks.read()):
            self._ask_for_rshim(False)
            if not wait_for(lambda: not self._bmc_has_rshim(), min(self.timeout, RSHIM_TIMEOUT)):
                raise AccelError("its BMC did not give rshim back", "Set BmcRShimEnabled to false on it.")
            self._has_borrowed_rshim = False

    def left_behind(self) -> str | None:
        if self._bmc_has_rshim():
            return "its BMC still has rshim. If the host is to use that, set BmcRShimEnabled to false"
        return None
