"""Lends a GPU to NVIDIA's driver on the host, and runs cuda_scrub.py on it."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from ... import commands
from ..._host.devices import nvidia_driver
from ..._host.pci.sysfs import Function
from ...errors import AccelError
from ...values import whole_number
from .. import cuda_scrub, programs, verdict
from ..job import Job
from .base import Method, Outcome, Parser, Survey
from .nvidia import is_nvidia_gpu

_DRIVER, _UNIFIED_MEMORY = "nvidia", "nvidia_uvm"
# From the loader, because in a zip it is no file; and now, because an upgrade replaces that zip under the service.
_SCRIPT = inspect.getsource(cuda_scrub)


def percentage(value: object, name: str) -> int:
    number = whole_number(value, name)
    if number > 100:
        raise AccelError(f"{name} is over 100", "Give a percentage.")
    return number


def _run_script(*arguments: str) -> programs.Ended:
    return programs.run(sys.executable, "-I", "-S", "-c", _SCRIPT, *arguments)


def _last_line(ended: programs.Ended) -> str:
    return ended.stdout.strip().rpartition("\n")[2]


def _complaint(ended: programs.Ended) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return programs.one_line(json.loads(_last_line(ended))["error"])
    return f"it ended with status {ended.status}: {ended.last_words}"


def _ask_card(job: Job, *arguments: str) -> str:
    with job.on_driver(_DRIVER):
        # Run by root, the libraries make their own device nodes.
        commands.output("modprobe", _UNIFIED_MEMORY)
        ended = _run_script("--address", job.function.address, *arguments)
    if ended.status:
        raise AccelError(f"`cuda` failed: {_complaint(ended)}", "See the kernel's log, put that right, then retry.")
    return _last_line(ended)


class Cuda(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {"min_coverage": percentage}
    TIME_LIMIT: ClassVar[float] = 900
    GIVES_EVIDENCE: ClassVar[bool] = True

    @staticmethod
    def is_default(function: Function) -> bool:
        return is_nvidia_gpu(function)

    def objection(self, function: Function) -> str | None:
        if not is_nvidia_gpu(function):
            return "it is not an NVIDIA GPU"
        remedy = "install NVIDIA's driver with its compute libraries, or declare `service_vm` in place of `cuda`"
        libraries = _run_script("--only", "libraries")
        if libraries.status:
            return f"{_complaint(libraries)}; {remedy}"
        for module in (_DRIVER, _UNIFIED_MEMORY):
            if commands.attempt("modprobe", "--dry-run", module).returncode:
                return f"this kernel has no module {module}; {remedy}"
        if nvidia_driver.sets_modes():
            return f"{nvidia_driver.MODESET} would not let go of the card; load it with modeset=0, or not at all"
        return None

    def survey(self, job: Job) -> Survey:
        return Survey(evidence=json.loads(_ask_card(job, "--only", "firmware"))["firmware"])

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        min_coverage = self.settings.get("min_coverage", cuda_scrub.MIN_COVERAGE)
        return verdict.parse(_ask_card(job, "--min-coverage", str(min_coverage)), "`cuda`")
