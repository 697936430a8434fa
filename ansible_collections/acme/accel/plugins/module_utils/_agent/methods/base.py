"""What every method has."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ..._host.pci.sysfs import Function
from ..job import Job

# How a step knows that it worked, from the strongest to the weakest.
READ_BACK, SAMPLED, OWN_WORD = VERIFICATIONS = ("read back", "read back in samples", "the device's own word")

Parser = Callable[[object, str], Any]


@dataclass(frozen=True)
class Survey:
    """What a method learns of a device that no tenant has had yet."""

    fixed: dict[str, Any] = field(default_factory=dict)
    """Kept in the ledger, and given to every later `run`."""
    evidence: dict[str, str] = field(default_factory=dict)
    serial: str | None = None


@dataclass(frozen=True)
class Outcome:
    verified: str
    bytes: int | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """More for the certificate."""
    evidence: dict[str, str] = field(default_factory=dict)
    """Of the firmware, with the same keys as the survey's."""


def unsafe_file(path: Path) -> str | None:
    """Whoever can write a program or an image that a step runs decides what is clean."""
    if not path.is_file():
        return f"there is no file {path}"
    found = path.stat()
    return f"others than root can write {path}" if found.st_uid != os.geteuid() or found.st_mode & 0o022 else None


class Method:
    """One step, with the settings that the inventory gave it. Its caller limits its time, by raising inside it."""

    SETTINGS: ClassVar[Mapping[str, Parser]] = {}
    REQUIRED: ClassVar[tuple[str, ...]] = ()
    TIME_LIMIT: ClassVar[float] = 3600
    FIXES: ClassVar[bool] = False
    """Whether `run` needs what `survey` fixed."""
    GIVES_EVIDENCE: ClassVar[bool] = False

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings

    @staticmethod
    def is_default(function: Function) -> bool:
        return False

    def objection(self, function: Function) -> str | None:
        """Why this would not make the device safe, or cannot run on this host. It must not touch the device."""
        return None

    def require_ready(self, function: Function) -> None:
        """Raise, with the device untouched, for what will pass. The scrub is then tried later."""

    def survey(self, job: Job) -> Survey:
        return Survey()

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        raise NotImplementedError
