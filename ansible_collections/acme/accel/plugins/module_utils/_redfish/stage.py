"""How far a system has got since it was given power."""

from __future__ import annotations

from enum import Enum

from .documents import Document, string


class Stage(Enum):
    OFF = "off"
    SELF_TEST = "self-test"
    FIRMWARE = "firmware"
    """Past the self-test with no OS: in setup, with nothing to boot, or about to boot."""
    SETUP = "setup"
    OS = "os"
    UNKNOWN = "unknown"
    """On, and perhaps running an OS."""


BEFORE_AN_OS = (Stage.OFF, Stage.SELF_TEST, Stage.FIRMWARE, Stage.SETUP)
# Some BMCs stay at SystemHardwareInitializationComplete while the OS runs, so that is not among these.
_BY_PROGRESS = {
    "PrimaryProcessorInitializationStarted": Stage.SELF_TEST,
    "BusInitializationStarted": Stage.SELF_TEST,
    "MemoryInitializationStarted": Stage.SELF_TEST,
    "SecondaryProcessorInitializationStarted": Stage.SELF_TEST,
    "PCIResourceConfigStarted": Stage.SELF_TEST,
    "SetupEntered": Stage.SETUP,
    "OSBootStarted": Stage.OS,
    "OSRunning": Stage.OS,
}


def progress_of(system: Document) -> str | None:
    return string(system, "BootProgress", "LastState")


def standard_stage(system: Document) -> Stage:
    if string(system, "PowerState") == "Off":
        return Stage.OFF
    return _BY_PROGRESS.get(progress_of(system) or "", Stage.UNKNOWN)
