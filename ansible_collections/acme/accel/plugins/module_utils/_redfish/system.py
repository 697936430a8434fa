"""A system's controls: power, the boot override and virtual media. Every write is read back."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from ..errors import AccelError
from ..waiting import wait_for
from .documents import Document, UnreachableError, action, array, string
from .media import Drive

if TYPE_CHECKING:
    from .session import Session

READ_BACK_TIMEOUT = 60
_DISKS = ("Hdd", "RemoteDrive")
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
    armed = string(system, "Boot", "BootSourceOverrideEnabled") in ("Once", "Continuous") and target not in (
        "None",
        *_DISKS,
    )
    return SystemState(stage, progress is not None, target if armed else None)


class System:
    def __init__(self, session: Session, document: Document, timeout: int) -> None:
        self._session = session
        self._timeout = min(timeout, READ_BACK_TIMEOUT)
        self._document = document
        self._path = document["@odata.id"]
        self.drive = Drive(session, document, self._timeout)

    def state(self) -> SystemState:
        """A BMC may drop out for a moment while its server changes power."""
        answers: list[Document] = []

        def has_answered() -> bool:
            with suppress(UnreachableError):
                answers.append(self._session.get(self._path))
            return bool(answers)

        return read_state(answers[0] if wait_for(has_answered, self._timeout) else self._session.get(self._path))

    def offers(self, setting: str, value: str) -> bool:
        allowed = array(self._document, "Boot", f"BootSourceOverride{setting}@Redfish.AllowableValues")
        return not allowed or value in allowed

    def reset(self, *kinds: str) -> None:
        """With the first of `kinds` that the BMC offers."""
        allowed = array(self._document, "Actions", "#ComputerSystem.Reset", "ResetType@Redfish.AllowableValues")
        kind = next((kind for kind in kinds if kind in allowed), kinds[0])
        self._session.post(action(self._document, "ComputerSystem.Reset"), {"ResetType": kind})

    def restart(self) -> None:
        # A warm reset, because cutting the power would restart the cards as well.
        if self.state().stage is Stage.OFF:
            self.reset("On", "ForceOn")
        else:
            self.reset("ForceRestart", "GracefulRestart")

    def boot_once_from(self, target: str | None) -> None:
        """With None, the system's own disk or boot order applies."""
        if target is None and self.state().override is None:
            return
        # Always both: an iLO refuses one alone, an IPU cannot disable an override, and some BMCs ignore that.
        boot = {
            "BootSourceOverrideEnabled": "Once" if target or not self.offers("Enabled", "Disabled") else "Disabled",
            "BootSourceOverrideTarget": target
            or next((disk for disk in _DISKS if self.offers("Target", disk)), "None"),
        }
        self._session.patch(self._path, {"Boot": boot})
        if not wait_for(lambda: self.state().override == target, self._timeout):
            raise AccelError(f"the BMC did not set its boot override to {target}", "Clear its pending jobs.")

    def put_installer_away(self) -> None:
        # Left armed, the next reboot of a working system would erase it.
        self.boot_once_from(None)
        self.drive.eject()
