"""A server's controls: power, the boot override and virtual media. Every write is read back."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from ..errors import AccelError
from ..waiting import wait_for
from .discovery import find_system
from .documents import Document, action, array, dig, link, string

if TYPE_CHECKING:
    from .session import Session

READ_BACK_TIMEOUT = 60
# Some BMCs stay at SystemHardwareInitializationComplete while the OS runs, so that is not among these.
_SELF_TEST = (
    "PrimaryProcessorInitializationStarted",
    "BusInitializationStarted",
    "MemoryInitializationStarted",
    "SecondaryProcessorInitializationStarted",
    "PCIResourceConfigStarted",
)


class Stage(Enum):
    OFF = "off"
    SELF_TEST = "self-test"
    SETUP = "setup"
    OS = "os"
    UNKNOWN = "unknown"
    """On, and perhaps running an OS."""


@dataclass(frozen=True)
class SystemState:
    stage: Stage
    reports_progress: bool
    override: str | None


def read_state(system: Document) -> SystemState:
    progress = string(system, "BootProgress", "LastState")
    if string(system, "PowerState") == "Off":
        stage = Stage.OFF
    elif progress in _SELF_TEST:
        stage = Stage.SELF_TEST
    else:
        stages = {"SetupEntered": Stage.SETUP, "OSBootStarted": Stage.OS, "OSRunning": Stage.OS}
        stage = stages.get(progress or "", Stage.UNKNOWN)
    target = string(system, "Boot", "BootSourceOverrideTarget")
    armed = string(system, "Boot", "BootSourceOverrideEnabled") in ("Once", "Continuous") and target != "None"
    return SystemState(stage, progress is not None, target if armed else None)


class System:
    def __init__(self, session: Session, timeout: int) -> None:
        self._session = session
        self._timeout = min(timeout, READ_BACK_TIMEOUT)
        self._document = find_system(session)
        self._path = self._document["@odata.id"]

    def state(self) -> SystemState:
        return read_state(self._session.get(self._path))

    def reset(self, kind: str) -> None:
        self._session.post(action(self._document, "ComputerSystem.Reset"), {"ResetType": kind})

    def boot_once_from(self, target: str | None) -> None:
        """With None, the server's own boot order applies."""
        if target is None and self.state().override is None:
            return
        boot = {"BootSourceOverrideEnabled": "Once" if target else "Disabled"}
        if target:
            boot["BootSourceOverrideTarget"] = target
        self._session.patch(self._path, {"Boot": boot})
        if not wait_for(lambda: self.state().override == target, self._timeout):
            raise AccelError(f"the BMC did not set its boot override to {target}", "Clear its pending jobs.")

    def _drive(self) -> Document | None:
        owners = [self._document]
        if not link(self._document, "VirtualMedia"):
            owners = self._session.members(self._document, "Links", "ManagedBy")
        drives = (drive for owner in owners for drive in self._session.members(owner, "VirtualMedia"))
        return next((drive for drive in drives if {"CD", "DVD"} & set(map(str, array(drive, "MediaTypes")))), None)

    def media(self) -> str | None:
        drive = self._drive()
        return (string(drive, "Image") or "an unnamed image") if dig(drive, "Inserted") else None

    def load_media(self, image: str | None) -> None:
        """With None, the drive is left empty."""
        drive, current = self._drive(), self.media()
        if current == image:
            return
        if drive is None:
            raise AccelError("the BMC has no virtual CD drive", "Check its licence.")
        if current:
            self._session.post(action(drive, "VirtualMedia.EjectMedia"), {})
            if not wait_for(lambda: self.media() is None, self._timeout):
                raise AccelError(f"the BMC did not eject {current}", "Eject it by hand, and run again.")
        if image:
            self._session.post(action(drive, "VirtualMedia.InsertMedia"), {"Image": image})
            if not wait_for(lambda: self.media() == image, self._timeout):
                raise AccelError(f"the BMC did not insert {image}", "Check that it can reach that URL.")
