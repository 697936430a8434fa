"""NVIDIA's gpu-admin-tools. Its exit status says little, so what counts is what it logs."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable

from ..errors import AccelError
from . import programs

CONFIDENTIAL = ("cc", "ppcie")
"""While one of these is on, the card hides its other modes and the state of its memory."""

_QUERIES = {
    "cc": ("--query-cc-mode", "CC mode is (.+)"),
    "ppcie": ("--query-ppcie-mode", "PPCIe mode is (on|off)"),
    "ecc": ("--query-ecc-state", "ECC is (enabled|disabled)"),
    "mig": ("--query-mig-mode", "MIG mode is (enabled|disabled)"),
}
# The tool sets these one way only.
_DEFAULTS = {"ecc": "enabled", "mig": "disabled"}
_NEXT_STEP = "Put that right, or declare steps without `nvidia`."


class Tool:
    def __init__(self, path: str, address: str) -> None:
        self._path = path
        self._address = address
        # First a call that changes nothing, to see that it knows this card, and takes no other for it.
        listed = self._find(r"(\{.*\})", self._run("--knobs-reset-to-defaults-list"), "which modes the card has")
        self._modes = [mode for mode in _QUERIES if f"'{mode}'" in listed]

    def _run(self, *options: str) -> str:
        # Not -I, which would hide the tool's own packages from it.
        ended = programs.run(sys.executable, "-E", "-S", "-B", self._path, "--devices", self._address, *options)
        errors = re.findall(r"(?m)^\S+ (?:ERROR|CRITICAL) +(.*)", ended.stderr)
        if errors or ended.status:
            # Without a logged error it has raised one, which a traceback names last.
            said = programs.one_line(errors[0] if errors else ended.stderr.strip().rpartition("\n")[2])
            said = said or f"it ended with status {ended.status}"
            raise AccelError(f"gpu-admin-tools failed at {options[0]}: {said}", _NEXT_STEP)
        if f" Selected GPU {self._address} " not in ended.stderr:
            raise AccelError(f"gpu-admin-tools did not select this card: {ended.last_words}", _NEXT_STEP)
        return ended.stderr

    def _find(self, pattern: str, log: str, what: str) -> str:
        found = re.search(rf"(?m)^\S+ INFO +GPU \S+ .* {pattern}$", log)
        if not found:
            raise AccelError(f"gpu-admin-tools did not say {what}", "Install its release v2025.10.20.")
        return found[1]

    def _query(self, modes: Iterable[str], *options: str) -> dict[str, str]:
        queries = {mode: _QUERIES[mode] for mode in modes}
        log = self._run(*options, *(option for option, _ in queries.values())) if queries else ""
        return {mode: self._find(pattern, log, f"what the {mode} mode is") for mode, (_, pattern) in queries.items()}

    def read_modes(self) -> dict[str, str]:
        found = self._query(mode for mode in self._modes if mode in CONFIDENTIAL)
        if "on" not in found.values():
            found |= self._query(mode for mode in self._modes if mode not in CONFIDENTIAL)
        return found

    def set_mode(self, mode: str, value: str) -> None:
        """It takes effect at the next reset."""
        if mode in CONFIDENTIAL:
            self._run(f"--set-{mode}-mode", value)
        elif value == _DEFAULTS[mode]:
            self._run("--knobs-reset-to-defaults", mode)
        else:
            raise AccelError(
                f"its {mode} mode was {value} at enrolment, and gpu-admin-tools cannot set that again",
                "Set it with nvidia-smi and retry, or rebaseline the card.",
            )

    def reset_bus(self) -> None:
        """It logs nothing either way, so the caller must see for itself."""
        self._run("--reset-with-sbr")

    def await_clear(self) -> None:
        # A clear that ends logs nothing. The ECC query waits for the same register, and answers only after it.
        self._query(["ecc"], "--clear-memory")
