"""Whether the gate works, as an audit asks it."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from .. import commands
from ..errors import AccelError
from . import hook_probe, host
from .ledger import timestamp


def _hook_fault() -> str | None:
    if not host.HOOK.exists():
        return f"{host.HOOK} is missing"
    try:
        return hook_probe.present_fault()
    except (AccelError, OSError) as error:
        return str(error)


def _credential_id() -> str | None:
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        return str(json.loads(host.CREDENTIAL.read_text())["auth"]["application_credential_id"])
    return None


def check() -> dict[str, Any]:
    return {
        "time": timestamp(),
        "hook_fault": _hook_fault() if host.managed_addresses() else None,
        "service_runs": not commands.attempt("systemctl", "is-active", "--quiet", host.UNIT.name).returncode,
        "credential_id": _credential_id(),
    }
