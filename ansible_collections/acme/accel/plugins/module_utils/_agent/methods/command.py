"""Runs the operator's own program. docs/methods.md has its contract."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from ..._host.pci import groups
from ..._host.pci.sysfs import Function
from ...errors import AccelError
from ...values import absolute_path, text
from .. import programs, verdict
from ..job import Job
from .base import Method, Outcome, Parser, unsafe_file


def _arguments(value: object, name: str) -> list[str]:
    if not isinstance(value, (list, tuple)):
        raise AccelError(f"{name} is not a list", "Write each argument as an item of its own.")
    return [text(argument, f"an item of {name}") for argument in value]


def _module(value: object, name: str) -> str:
    module = text(value, name).replace("-", "_")
    if not module.isidentifier():
        raise AccelError(f"{name} is not the name of a kernel module", "Correct it.")
    return module


class Command(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {"program": absolute_path, "arguments": _arguments, "driver": _module}
    REQUIRED = ("program",)

    def objection(self, function: Function) -> str | None:
        program = Path(self.settings["program"])
        return unsafe_file(program) or (None if os.access(program, os.X_OK) else f"{program} is not executable")

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        program, driver = self.settings["program"], self.settings.get("driver")
        job.unlock()
        if not driver:
            # The program may move it between drivers by itself.
            groups.pin(job.function, False)
        with job.on_driver(driver) if driver else nullcontext():
            ended = programs.run(program, *self.settings.get("arguments", []), job.function.address)
        if ended.status:
            raise AccelError(f"{program} failed with status {ended.status}: {ended.last_words}", "Put that right.")
        outcome = verdict.parse(ended.stdout.strip().rpartition("\n")[2], program)
        # It is not run at enrolment, so what it says of firmware has no baseline.
        return replace(outcome, details={**outcome.details, "program": program}, evidence={})
