"""Device profiles, which Cyborg cannot change: only delete, and make again."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import AccelError
from ..values import text, whole_number
from .cyborg import Cyborg

Group = dict[str, str]
MOST_DEVICES = 64
_CLASS = re.compile(r"FPGA|GPU|PGPU|VGPU|CUSTOM_[A-Z0-9_]+")


def _entry(key: object, value: object) -> tuple[str, str]:
    kind, _, name = (part.strip() for part in text(key, "a group's key").partition(":"))
    if kind == "resources" and _CLASS.fullmatch(name.upper()):
        return f"resources:{name.upper()}", str(whole_number(value, str(key)))
    if kind == "trait" and re.fullmatch(r"CUSTOM_[A-Z0-9_]+", name.upper()) and value in ("required", "forbidden"):
        return f"trait:{name.upper()}", str(value)
    if kind == "accel" and name:
        return f"accel:{name}", text(value, str(key))
    raise AccelError(
        f"Cyborg does not take `{key}: {value}` in a profile",
        "Use resources:CLASS for FPGA, PGPU, VGPU or a custom class, trait:CUSTOM_NAME as required or forbidden, "
        "or accel:KEY.",
    )


def _group(declared: Mapping[Any, Any]) -> Group:
    group = dict(_entry(key, value) for key, value in declared.items())
    classes = [key for key in group if key.startswith("resources:")]
    if not classes:
        raise AccelError("a group asks for no resources", "Give it resources:CLASS.")
    if classes[0] != "resources:FPGA" and group.keys() & {"accel:bitstream_id", "accel:function_id"}:
        raise AccelError(
            f"Cyborg would ignore the bitstream, since the device's class is {classes[0].partition(':')[2]}, not FPGA",
            "Leave it out, or enable the vendor's FPGA driver in cyborg-agent.",
        )
    if "resources:FPGA" not in group and group.get("trait:CUSTOM_FPGA_XILINX") == "required":
        raise AccelError(
            "Cyborg fails every request that has CUSTOM_FPGA_XILINX without the class FPGA",
            "Use the model's trait, which has its device id after that name.",
        )
    return group


def request_counts(groups: Sequence[Mapping[str, str]]) -> list[int]:
    """How many requests Cyborg makes for each group. It takes a Xilinx card for two functions."""
    return [
        2 * int(group["resources:FPGA"])
        if group.get("trait:CUSTOM_FPGA_XILINX") == "required" and "resources:FPGA" in group
        else sum(int(value) for key, value in group.items() if key.startswith("resources"))
        for group in groups
    ]


def parse_groups(declared: Sequence[Mapping[Any, Any]] | None) -> list[Group]:
    """All that Cyborg would refuse is refused here, before the old profile has been deleted."""
    groups = [_group(each) for each in declared or []]
    if not 0 < sum(request_counts(groups)) <= MOST_DEVICES:
        raise AccelError(f"a profile has from 1 to {MOST_DEVICES} devices", "Correct its groups.")
    return groups


def parse_name(value: object) -> str:
    name = text(value, "name")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,255}", name):
        raise AccelError("this cannot be a profile's name", "Use up to 255 letters, digits, '_' and '-'.")
    return name


def _content(profile: Mapping[str, Any] | None) -> dict[str, Any]:
    if profile is None:
        return {}
    groups = [{key: str(value) for key, value in group.items()} for group in profile["groups"]]
    return {"name": profile["name"], "description": profile.get("description") or "", "groups": groups}


def _delete(cyborg: Cyborg, profile: Mapping[str, Any], check_mode: bool) -> None:
    # Cyborg may delete it all the same, and can then neither list nor delete any request.
    users = [each["uuid"] for each in cyborg.requests() if each["device_profile_name"] == profile["name"]]
    if users:
        raise AccelError(
            f"it cannot be changed or removed while {len(users)} accelerator requests use it, such as {min(users)}",
            "Nothing was changed. Give the new profile another name, or delete those guests and requests.",
        )
    if not check_mode:
        cyborg.call("DELETE", f"/device_profiles/{profile['uuid']}")


def ensure(
    cyborg: Cyborg, name: str, groups: list[Group] | None, description: str | None, check_mode: bool
) -> dict[str, Any]:
    """No `groups` removes it. No `description` keeps the one that it has."""
    found = cyborg.profile(name)
    before = _content(found)
    description = before.get("description", "") if description is None else description
    after = {"name": name, "description": description, "groups": groups} if groups else {}
    if before != after:
        if found:
            _delete(cyborg, found, check_mode)
        if after and not check_mode:
            cyborg.call("POST", "/device_profiles", [after])
        found = None if check_mode else cyborg.profile(name)
        if not check_mode and _content(found) != after:
            raise AccelError("it does not read back from Cyborg as it was written", "See Cyborg's log.")
    profile = {**after, "uuid": found["uuid"] if found else None} if after else None
    return {"changed": before != after, "profile": profile, "diff": {"before": before, "after": after}}
