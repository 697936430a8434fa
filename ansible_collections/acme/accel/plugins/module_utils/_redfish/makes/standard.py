"""A BMC that keeps to the standard. Each other make overrides what it does differently."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ..actions import Action
from ..components import is_on_gpu_tray, lasting_id
from ..documents import Document, canonical, dig, link, links, string
from ..stage import Stage, progress_of, standard_stage
from ..tasks import Task, all_tasks
from ..upload_form import MULTIPART, UploadForm

if TYPE_CHECKING:
    from ..session import Session


class Make:
    image_schemes: tuple[str, ...] = ("http", "https", "nfs", "cifs", "smb")
    sends_boot_mode = False
    self_test_is_certain = False
    """It never says self-test while an OS runs, however long that reading lasts."""

    def __init__(self, session: Session, system: Document) -> None:
        self.session = session
        self.system = system

    def is_this(self) -> bool:
        return True

    def _is_branded(self, *names: str) -> bool:
        """By the service's vendor, or by its own extension."""
        root = self.session.root
        vendor = (string(root, "Vendor") or "").lower()
        return any(vendor.startswith(name.lower()) or dig(root, "Oem", name) is not None for name in names)

    @cached_property
    def manager(self) -> Document:
        return next(iter(self.session.members(self.system, "Links", "ManagedBy")), {})

    @property
    def may_say_setup(self) -> bool:
        """Whether there is hope that it shows a system in setup. It is no promise."""
        return progress_of(self.system) is not None

    def stage(self, system: Document) -> Stage:
        stage = standard_stage(system)
        return self.own_stage(system) if stage is Stage.UNKNOWN else stage

    def own_stage(self, system: Document) -> Stage:
        """Of a system that is on, where `BootProgress` does not tell."""
        return Stage.UNKNOWN

    def has_found_its_disks(self, system: Document) -> bool:
        """Of a system that still says self-test: whether it has got far enough to boot."""
        return False

    @property
    def warm_resets(self) -> tuple[str, ...]:
        """The restarts that should leave the cards their power, best first."""
        return ("ForceRestart", "GracefulRestart")

    @property
    def false_targets(self) -> tuple[str, ...]:
        """The boot targets that it lists, and that do not lead where sushy thinks."""
        return ()

    def takes_images(self, drive: Document) -> bool:
        return True

    def require_bootable_drive(self) -> None:
        """Fail if an override to the CD would not boot the virtual one."""

    @property
    def hides_drives(self) -> bool:
        """It lists its drives only after `show_drives`."""
        return False

    def show_drives(self) -> None:
        """Only a make that hides them has anything to do."""

    # Firmware.

    @cached_property
    def update_service(self) -> Document:
        return self.session.find(link(self.session.root, "UpdateService") or "/redfish/v1/UpdateService") or {}

    def is_version(self, reported: str | None, wanted: str) -> bool:
        return reported == wanted

    def require_updatable(self, component: Document) -> None:
        """Fail if it is listed as firmware, and is not to be updated as such."""

    @property
    def upload_form(self) -> UploadForm:
        return MULTIPART

    def upload_parameters(self, component: Document) -> Document:
        return {"Targets": [link(component)]}

    def fetch_parameters(self, component: Document, image: str) -> Document:
        return {"ImageURI": image, "Targets": [link(component)]}

    def read_tasks(self) -> list[Task]:
        return all_tasks(self.session)

    def task_words(self, component: Document) -> list[str]:
        """What the name of a task that updates it might call it."""
        return [string(component, "Name") or "", lasting_id(component).partition(".")[0]]

    def busy_with(self) -> str | None:
        """Work that is no task, and that an update must wait for."""
        return None

    @cached_property
    def _own_manager(self) -> Document:
        """A tray of GPUs may have a manager too, whose firmware comes with theirs."""
        return self.manager or next(iter(self.session.members(self.session.root, "Managers")), {})

    def is_own_firmware(self, component: Document) -> bool:
        """The BMC's, whether it is the image that runs or a spare."""
        manager = self._own_manager
        images = [*links(manager, "Links", "SoftwareImages"), str(link(manager, "Links", "ActiveSoftwareImage"))]
        pairs = ((component, images), (manager, links(component, "RelatedItem")))
        return any(canonical(str(link(one))) in map(canonical, paths) for one, paths in pairs)

    def restarts_bmc(self, component: Document) -> bool:
        """Whether its new firmware starts with `restart_bmc`."""
        active = link(self._own_manager, "Links", "ActiveSoftwareImage")
        return canonical(active) == canonical(str(link(component))) if active else self.is_own_firmware(component)

    def restart_bmc(self, component: Document) -> bool:
        """False if this BMC turns out to be unable to."""
        reset = Action(self.session, self._own_manager, "Manager.Reset")
        self.session.post(reset.target, {"ResetType": reset.best("ResetType", "GracefulRestart", "ForceRestart")})
        return True

    def starts_at(self, component: Document) -> str:
        """For the operator, where new firmware has not started."""
        return "the next cycle of the server's AC power" if is_on_gpu_tray(component) else "the server's next restart"
