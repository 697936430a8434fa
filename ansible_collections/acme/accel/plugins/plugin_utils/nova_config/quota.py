"""The controllers' quota driver, and the way to Keystone's limits that it needs."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils.errors import AccelError
from . import refusals
from .files import plain, text_of
from .theirs import Setting, entries, schedules_in_placement

DRIVER = "nova.quota.UnifiedLimitsDriver"
_CONNECTION = ("cafile", "certfile", "keyfile", "insecure", "valid_interfaces")


def _last_values(settings: Sequence[Setting]) -> dict[str, str]:
    return {each["option"]: each["value"] for each in settings}


def _has_own_login(values: Mapping[str, str]) -> bool:
    return "oslo_limit.auth_type" in values or "oslo_limit.auth_section" in values


def _borrowed_login(values: Mapping[str, str]) -> dict[str, str]:
    user = values.get("placement.user_id") or values.get("placement.username")
    project = values.get("placement.project_id") or values.get("placement.project_name")
    if not user or not project:
        raise AccelError(
            "Nova's [placement] names no user and project with which it could read limits",
            "Give Nova an [oslo_limit] login of your own.",
        )
    return {"user": user, "project": project}


def _borrowed_lines(values: Mapping[str, str]) -> list[str]:
    """Nova's login to Placement, so that no secret is written."""
    given = {key: values[f"placement.{key}"] for key in _CONNECTION if f"placement.{key}" in values}
    for key, value in given.items():
        if not re.fullmatch(r"[\w./, +-]+", value, re.ASCII):
            raise AccelError(
                f"Nova's [placement] {key} cannot be copied", "Give Nova an [oslo_limit] login of your own."
            )
    connection = {"valid_interfaces": "internal,public", **given}
    return ["auth_section = placement", *(f"{key} = {value}" for key, value in connection.items())]


def _text(values: Mapping[str, str], endpoint_id: str) -> str:
    return text_of(
        {
            "quota": [
                f"driver = {DRIVER}",
                # With `ignore`, a class that has no limit, such as DISK_GB, would have a limit of zero.
                "unified_limits_resource_strategy = require",
                "unified_limits_resource_list = servers",
            ],
            "oslo_limit": [
                f"endpoint_id = {plain(endpoint_id)}",
                *([] if _has_own_login(values) else _borrowed_lines(values)),
            ],
            # As the quota on cores did.
            "workarounds": ["unified_limits_count_pcpu_as_vcpu = true"],
        }
    )


def quota_settings(settings: Sequence[Setting], *, file: str, endpoint_id: str | None = None) -> dict[str, Any]:
    """`settings` are those that the service has. There is no `text` until `endpoint_id` is known."""
    values = _last_values([each for each in settings if each["file"] != file])
    result: dict[str, Any] = {"aliases": [], "is_theirs": values.get("quota.driver") == DRIVER, "login": None}
    try:
        result["aliases"] = sorted({refusals.name_of(alias) for alias in entries(settings, "alias")})
        if result["aliases"] and not schedules_in_placement(settings):
            raise AccelError(
                "Nova counts an alias's devices against a limit only with pci_in_placement",
                "Run acme.accel.controllers.",
            )
        if not result["is_theirs"] and not _has_own_login(values):
            result["login"] = _borrowed_login(values)
        return {**result, "text": _text(values, endpoint_id) if endpoint_id else None, "problems": []}
    except AccelError as error:
        return {**result, "text": None, "problems": [str(error)]}
