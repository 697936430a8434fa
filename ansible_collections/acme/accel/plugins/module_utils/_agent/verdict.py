"""The line of JSON in which a scrubbing program says how it went."""

from __future__ import annotations

import json
import re
from typing import Any

from ..errors import AccelError
from .methods.base import VERIFICATIONS, Outcome
from .programs import one_line

LONGEST = 4096
_NEXT_STEP = "Put that right, then retry."


def _is_evidence(firmware: Any) -> bool:
    return isinstance(firmware, dict) and all(
        re.fullmatch(r"[a-z][a-z0-9_]*", key) and isinstance(value, str) and value.strip() and value.isprintable()
        for key, value in firmware.items()
    )


def _fault(verdict: dict[str, Any]) -> str | None:
    if verdict.get("verified") not in VERIFICATIONS:
        return f"`verified` is none of: {', '.join(VERIFICATIONS)}"
    for key in ("bytes", "total_bytes"):
        if key in verdict and not (type(verdict[key]) is int and verdict[key] > 0):
            return f"`{key}` is not a whole number above zero"
    return None if _is_evidence(verdict.get("firmware", {})) else "`firmware` does not map plain names to text"


def parse(line: str, speaker: str) -> Outcome:
    """Only a clear yes passes."""
    if not line.strip():
        raise AccelError(f"{speaker} gave no verdict", _NEXT_STEP)
    try:
        verdict = json.loads(line) if len(line) <= LONGEST else None
    except (ValueError, RecursionError):
        verdict = None
    if not isinstance(verdict, dict):
        raise AccelError(f"{speaker} said '{one_line(line)}', which is no verdict", _NEXT_STEP)
    if verdict.get("scrubbed") is not True:
        raise AccelError(f"{speaker} did not scrub it: {one_line(str(verdict.get('error', line)))}", _NEXT_STEP)
    fault = _fault(verdict)
    if fault:
        raise AccelError(f"in the verdict of {speaker}, {fault}", _NEXT_STEP)
    details = {"total_bytes": verdict["total_bytes"]} if "total_bytes" in verdict else {}
    return Outcome(verdict["verified"], verdict.get("bytes"), details, verdict.get("firmware", {}))
