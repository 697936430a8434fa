"""Flavors and quotas as the inventory, or a module's options, declare them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from uuid import UUID

from .cloud.flavors import Flavor, Share
from .cloud.limits import UNLIMITED
from .cloud.profiles import MOST_DEVICES
from .cloud.quotas import NOT_DEVICES, PREFIX, Quota
from .declarations import placement_names
from .errors import AccelError, about
from .values import mapping, text, whole_number

FLAVOR_KEYS = ("name", "devices", "vcpus", "ram", "disk")
QUOTA_KEYS = ("resource_class", "default", "projects")
_LARGEST_LIMIT = 2**31 - 1


def uuid_of(value: object, name: str) -> str:
    try:
        return str(UUID(text(value, name)))
    except ValueError:
        raise AccelError(f"{name} is not a UUID", "Give its id, not its name.") from None


def _share(value: object) -> Share:
    share = mapping(
        {"name": value} if isinstance(value, str) else value, ("name", "count", "traits", "bitstream"), ["name"]
    )
    name, bitstream = text(share["name"], "a device's name"), share.get("bitstream")
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        raise AccelError(f"'{name}' is not the name of an entry", "Write each as {name: NAME, count: NUMBER}.")
    with about(name):
        count = whole_number(share.get("count", 1), "count")
        if count > MOST_DEVICES:
            raise AccelError(f"count is above {MOST_DEVICES}", "Correct it.")
        traits = tuple(sorted(set(placement_names(share.get("traits"), "traits") or [])))
        return Share(name, count, traits, None if bitstream is None else uuid_of(bitstream, "bitstream"))


def flavor(value: object) -> Flavor:
    declared = mapping(value, FLAVOR_KEYS, required=["name", "devices"])
    devices = declared["devices"] if isinstance(declared["devices"], list) else [declared["devices"]]
    if not devices:
        raise AccelError("it has no devices", "Name an entry of accel_devices.")
    size = {
        key: 0 if key == "disk" and str(declared[key]) == "0" else whole_number(declared[key], key)
        for key in FLAVOR_KEYS[2:]
        if declared.get(key) is not None
    }
    if 0 < len(size) < len(FLAVOR_KEYS[2:]):
        raise AccelError("it has only a part of its size", "Give vcpus, ram and disk, or none of them.")
    return Flavor(text(declared["name"], "name"), [_share(each) for each in devices], size)


def _limit(value: object, name: str) -> int:
    written = str(value).strip().lower()
    if written in ("unlimited", str(UNLIMITED)):
        return UNLIMITED
    if not re.fullmatch(r"[0-9]{1,10}", written) or int(written) > _LARGEST_LIMIT:
        raise AccelError(f"{name} is not a whole number of devices", "Give one from 0 up, or `unlimited`.")
    return int(written)


def _projects(value: object) -> dict[str, int | None]:
    if not isinstance(value, Mapping):
        raise AccelError("projects is not a mapping", "Write it as {PROJECT: LIMIT}.")
    return {
        text(project, "a project's name"): (
            None if str(limit).strip().lower() == "default" else _limit(limit, f"the limit of {project}")
        )
        for project, limit in value.items()
    }


def quota(value: object) -> Quota:
    declared = mapping(value, QUOTA_KEYS, required=["resource_class"])
    name = text(declared["resource_class"], "resource_class").upper().removeprefix(PREFIX.upper())
    if name in NOT_DEVICES:
        raise AccelError(f"{name} is not a class of device", "Set its limits with `openstack limit`.")
    default = None if declared.get("default") is None else _limit(declared["default"], "default")
    return Quota(name, default, _projects({} if declared.get("projects") is None else declared["projects"]))
