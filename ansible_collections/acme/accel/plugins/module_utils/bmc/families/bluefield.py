"""NVIDIA BlueField: a bundle (BFB) is streamed through rshim by the card's own BMC."""

from __future__ import annotations

from functools import cached_property
from urllib.parse import urlsplit

from ...errors import AccelError
from ...waiting import wait_for
from ..addresses import image_url
from ..documents import Document, RefusedError, UnreachableError, action, dig, link, links, string
from ..tasks import Task, update_tasks
from .base import CardState, Family

# A finished task means transferred, not installed. NVIDIA's own tool allows 40 minutes more.
INSTALL_WINDOW = 40 * 60
# The BMC samples the card every 30 s, so for a while it may still show the old OS as running.
STALE_WINDOW = 90
RSHIM_TIMEOUT = 60


class BlueField(Family):
    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        return "bluefield" in f"{string(system, 'Id')} {string(system, 'Model')}".lower()

    @cached_property
    def _update_service(self) -> Document:
        return self.session.find(link(self.session.root, "UpdateService")) or {}

    @cached_property
    def _os_inventory(self) -> str:
        for path in self.session.member_paths(link(self._update_service, "FirmwareInventory")):
            if path.rstrip("/").endswith("/DPU_OS"):
                return path
        raise AccelError("its BMC has no DPU_OS in its firmware inventory", "Update the BMC to 24.10 or later.")

    def read(self, task: str | None) -> CardState:
        # Tasks first: read the other way round, an old OS could pass for the result of a finished task.
        tasks = update_tasks(self.session)
        system = self.session.get(self.system["@odata.id"])
        progress = string(system, "BootProgress", "OemLastState")
        booted = progress == "OsIsRunning"
        return CardState(
            serial=string(system, "SerialNumber"),
            version=string(self.session.get(self._os_inventory), "Version"),
            progress=progress,
            booted=booted,
            healthy=string(system, "Status", "Health") in ("OK", None),
            transferring=any(each.running for each in tasks),
            installing=any(self._may_be_installing(each, booted) for each in tasks),
            failure=next((each.failure for each in tasks if each.path == task), None),
        )

    def _may_be_installing(self, task: Task, booted: bool) -> bool:
        if task.running or task.failure or task.age is None:
            return False
        if not booted:
            return task.age < INSTALL_WINDOW
        other_image = self.image and task.request and self.image.partition("://")[2] not in task.request
        return task.age < STALE_WINDOW and not other_image

    def install(self) -> str | None:
        scheme, _, location = str(image_url(self.image, ("http", "https"))).partition("://")
        self._take_rshim()
        # NVIDIA's clients send the URI without its scheme, and the target without its leading slash.
        body = {"TransferProtocol": scheme.upper(), "ImageURI": location, "Targets": [self._os_inventory.lstrip("/")]}
        try:
            response = self.session.post(action(self._update_service, "UpdateService.SimpleUpdate"), body)
        except (UnreachableError, RefusedError):
            # The request may have arrived although its answer did not, or another run was quicker.
            running = [task.path for task in update_tasks(self.session) if task.running]
            if not running:
                raise
            return running[0]
        return urlsplit(response.headers.get("Location", "")).path.removesuffix("/Monitor") or None

    def _take_rshim(self) -> None:
        card = self.session.find(link(self.system, "Oem", "Nvidia"))
        if card and string(card, "HostRshim") == "Enabled":
            self.session.post(action(card, "HostRshim.Set"), {"HostRshim": "Disabled"})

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
