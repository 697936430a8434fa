"""Lends a GPU to NVIDIA's driver on the host, and runs cuda_scrub.py on it."""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from ... import commands
from ...errors import AccelError
from ...pci import holders, loan, sysfs
from ...pci.sysfs import Function, read_text
from ...values import whole_number
from ...waiting import wait_for
from .. import cuda_scrub, programs, verdict
from ..job import Job
from .base import Method, Outcome, Parser, Survey
from .nvidia import is_nvidia_gpu

TIME_TO_LET_GO = 60
_DRIVER, _UNIFIED_MEMORY = "nvidia", "nvidia_uvm"
_MODESET = "nvidia_drm (modeset=1)"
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


def _sets_modes() -> bool:
    """If so, the kernel itself holds every card that the driver takes."""
    return read_text(sysfs.SYS / "module/nvidia_drm/parameters/modeset") == "Y"


def _users(function: Function) -> list[str]:
    information = read_text(holders.PROC / "driver/nvidia/gpus" / function.address / "information") or ""
    nodes = [f"/dev/nvidia{minor}" for minor in re.findall(r"Device Minor:\s*(\d+)", information)]
    return [*map(str, holders.OpenNodes().holders(*nodes)), *([_MODESET] if _sets_modes() else [])]


def _require_let_go(function: Function) -> None:
    """NVIDIA's driver blocks an unbind, beyond the reach of any signal, for as long as the card has a user."""
    try:
        wait_for(lambda: not _users(function), TIME_TO_LET_GO)
    finally:
        users = _users(function)
        if users:
            # With the loan forgotten, nothing tries that unbind.
            (loan.LENT / function.address).unlink()
            raise AccelError(
                f"it stays on NVIDIA's driver, because it is held by {', '.join(users)}",
                "Keep that off the host's GPUs, run acme.accel.passthrough, then retry.",
            )


@contextmanager
def _on_nvidias_driver(job: Job) -> Iterator[None]:
    with job.on_driver(_DRIVER):
        try:
            # Run by root, the libraries make their own device nodes.
            commands.output("modprobe", _UNIFIED_MEMORY)
            yield
        finally:
            _require_let_go(job.function)


def _ask_card(job: Job, *arguments: str) -> str:
    with _on_nvidias_driver(job):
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
        if _sets_modes():
            return f"{_MODESET} would not let go of the card; load it with modeset=0, or not at all"
        return None

    def survey(self, job: Job) -> Survey:
        return Survey(evidence=json.loads(_ask_card(job, "--only", "firmware"))["firmware"])

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        min_coverage = self.settings.get("min_coverage", cuda_scrub.MIN_COVERAGE)
        return verdict.parse(_ask_card(job, "--min-coverage", str(min_coverage)), "`cuda`")
