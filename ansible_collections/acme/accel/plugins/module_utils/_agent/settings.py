"""The scrub settings that an entry of accel_devices, or of a module's `devices`, may carry."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..device_kinds import VENDOR
from ..errors import AccelError
from ..values import one_of, text, words
from . import steps
from .owners import OWNERS

_LONGEST_GRACE = 30 * 24 * 3600
_LONGEST_REASON = 200


def _grace(value: object) -> int:
    written = str(value).strip()
    if not written.isdecimal() or int(written) > _LONGEST_GRACE:
        raise AccelError("grace is not a whole number of seconds, from 0 to 30 days", "Write it like 300.")
    return int(written)


def hold_reason(value: object, name: str) -> str:
    """A ticket's number is as good as words."""
    reason = " ".join(text(str(value) if type(value) is int else value, name).split())
    if len(reason) > _LONGEST_REASON or not reason.isprintable():
        raise AccelError(f"{name} is not plain text of up to {_LONGEST_REASON} characters", "Shorten or retype it.")
    return reason


def scrub_settings(declared: Mapping[str, Any]) -> dict[str, Any]:
    """None where the declaration is silent."""
    owner, firmware, versions, grace = map(declared.get, ("owner", "firmware", "firmware_version", "grace"))
    chosen = steps.parse(declared.get("scrub"))
    if not chosen and declared.get("scrub") is not None:
        raise AccelError("scrub has no steps", "Name one, or leave it out for the device's default.")
    if VENDOR in chosen and len(chosen) > 1:
        raise AccelError("`vendor` means that acme.accel does not scrub it", "Give it alone.")
    settings = {
        "owner": None if owner is None else one_of(owner, "owner", OWNERS),
        "scrub": chosen or None,
        "firmware": None if firmware is None else one_of(firmware, "firmware", ("checked", "unchecked")),
        "firmware_version": None if versions is None else words(versions, "firmware_version"),
        "grace": None if grace is None else _grace(grace),
    }
    if versions not in (None, []) and not settings["firmware_version"]:
        raise AccelError("firmware_version is empty", "Give a version, or leave it out.")
    if settings["firmware_version"] and (settings["firmware"] == "unchecked" or VENDOR in chosen):
        raise AccelError("its firmware is not checked, so firmware_version would have no effect", "Leave one out.")
    return settings
