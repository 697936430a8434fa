"""Resets an NVIDIA GPU's bus, after which its firmware clears its memory, and puts its modes back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from ..._host.pci import bus, sysfs
from ..._host.pci.sysfs import Function, read_text
from ...device_kinds import kind_of
from ...errors import AccelError
from ...values import absolute_path
from ..gpu_admin_tools import CONFIDENTIAL, Tool
from ..job import Job
from .base import OWN_WORD, Method, Outcome, Parser, Survey, unsafe_file

DEFAULT_TOOL = "/opt/gpu-admin-tools/nvidia_gpu_tools.py"
_FIRST_TURING_ID = 0x1E00
# One to leave a confidential mode, and one for the modes that it hid.
_ROUNDS = 2


def is_nvidia_gpu(function: Function) -> bool:
    return function.vendor_id == "10de" and kind_of(function.vendor_id, function.device_id, function.pci_class) == "gpu"


def _reset(tool: Tool, function: Function) -> None:
    with bus.proven_reset(function):
        tool.reset_bus()


def _wrong_modes(found: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    return [mode for mode, value in found.items() if value != wanted.get(mode, value)]


def _bring_to(tool: Tool, function: Function, found: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    for _ in range(_ROUNDS):
        wrong = _wrong_modes(found, wanted)
        if not wrong:
            return
        for mode in wrong:
            tool.set_mode(mode, wanted[mode])
        _reset(tool, function)
        found = tool.read_modes()
    for mode in _wrong_modes(found, wanted):
        raise AccelError(f"its {mode} mode stays {found[mode]}, not {wanted[mode]}", "Power-cycle the host.")


class Nvidia(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {"tool": absolute_path}
    TIME_LIMIT: ClassVar[float] = 600
    FIXES: ClassVar[bool] = True

    @staticmethod
    def is_default(function: Function) -> bool:
        return is_nvidia_gpu(function)

    @property
    def _tool_path(self) -> str:
        return str(self.settings.get("tool", DEFAULT_TOOL))

    def objection(self, function: Function) -> str | None:
        if not is_nvidia_gpu(function) or function.is_vf:
            return "it is not a whole NVIDIA GPU"
        instead = "declare `scrub: [cuda]` or `scrub: [service_vm]`"
        if int(function.device_id, 16) < _FIRST_TURING_ID:
            return f"cards before Turing do not clear their own memory; {instead}"
        if not bus.bridge_of(function) or any(each.is_bridge for each in bus.on_bus_of(function)):
            return f"it has no bridge of its own to reset it; {instead}"
        if "[none]" not in (read_text(sysfs.SYS / "kernel/security/lockdown") or "[none]"):
            return f"kernel lockdown keeps gpu-admin-tools from the card; {instead}"
        if not Path(self._tool_path).is_file():
            return f"there is no {self._tool_path}; install NVIDIA's gpu-admin-tools there, or set `tool`"
        return unsafe_file(Path(self._tool_path))

    def require_ready(self, function: Function) -> None:
        bus.require_idle(function)

    @contextmanager
    def _tool(self, job: Job) -> Iterator[Tool]:
        # The tool maps the card through sysfs, which a kernel may refuse while VFIO has it open.
        job.close()
        bus.require_idle(job.function)
        with bus.awake(job.function):
            yield Tool(self._tool_path, job.function.address)

    def survey(self, job: Job) -> Survey:
        with self._tool(job) as tool:
            # A mode that waits for a reset would be missed, and then be taken for a tenant's change.
            _reset(tool, job.function)
            # Where a confidential mode hides ECC, the baseline is the tool's default.
            return Survey(fixed={"modes": {"ecc": "enabled", **tool.read_modes()}})

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        baseline = fixed.get("modes")
        if not baseline:
            raise AccelError("its modes have no baseline", "Check them, then rebaseline it.")
        readable = {mode: "off" if mode in CONFIDENTIAL else value for mode, value in baseline.items()}
        with self._tool(job) as tool:
            # Without this, the card would report the clear of its last boot. It also applies any mode left pending.
            _reset(tool, job.function)
            found = tool.read_modes()
            _bring_to(tool, job.function, found, readable)
            tool.await_clear()
            _bring_to(tool, job.function, readable, baseline)
        return Outcome(OWN_WORD, details={"modes_found": found, "modes": baseline})
