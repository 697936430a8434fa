"""AWX merges its slices' artifacts by their top-level keys alone, so each server has one of its own."""

from __future__ import annotations

import hashlib
import re
from typing import Any


def key(server: str, playbook: str) -> str:
    """It becomes a variable of later jobs. So it is a valid name, and gpu-1 does not collide with gpu_1."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", server)
    digest = "" if name == server else f"_{hashlib.sha256(server.encode()).hexdigest()[:8]}"
    return f"acme_accel_{playbook}_{name}{digest}"


def as_stats(playbook: str, artifacts: list[dict[str, Any]]) -> dict[str, Any]:
    """An action's result, as that of `set_stats`."""
    data = {key(artifact["server"], playbook): artifact for artifact in artifacts}
    return {"changed": False, "ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
