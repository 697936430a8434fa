"""Each project's limit on a class of device, and its use of that."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from ..errors import AccelError
from .limits import UNLIMITED, Key, changes, diff_of
from .placement import ALIAS_TRAIT, PROFILE_TRAIT, Placement
from .quota_driver import require_counting, require_enforcement
from .services import Services

PREFIX = "class:"
NOT_DEVICES = ("VCPU", "PCPU", "MEMORY_MB", "DISK_GB")


@dataclass(frozen=True)
class Quota:
    resource_class: str
    default: int | None
    """None keeps the one that is registered."""
    projects: Mapping[str, int | None]
    """By name or id. None gives that project the default."""


def _require_class(placement: Placement, name: str) -> None:
    """Keystone takes any name, and a limit on a misspelt one would leave the real one unlimited."""
    known = [each["name"] for each in placement.call("GET", "/resource_classes")["resource_classes"]]
    if name not in known:
        likely = {f"CUSTOM_{name}"}.intersection(known) or difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {min(likely)}?" if likely else "Register its devices first."
        raise AccelError("Placement has no such resource class", hint)


def _is_in_use(placement: Placement, name: str) -> bool:
    """Placement finds providers by free units only, so one of each entry's is looked at too."""
    entries = (trait for prefix in (ALIAS_TRAIT, PROFILE_TRAIT) for trait in placement.traits_in_use(prefix))
    return bool(placement.search(resources=f"{name}:1")) or any(
        name in placement.classes_of(each["uuid"]) for trait in entries for each in placement.search(required=trait)[:1]
    )


def _by_id(limits: Mapping[str, int | None], names: Mapping[str, str]) -> dict[str, int | None]:
    ids: dict[str, list[str]] = {}
    for project, name in names.items():
        ids.setdefault(name, []).append(project)
    found: dict[str, int | None] = {}
    for given, limit in limits.items():
        matches = [given] if given in names else ids.get(given, [])
        if not matches:
            likely = difflib.get_close_matches(given, ids, n=1)
            raise AccelError(f"there is no project {given}", f"Did you mean {likely[0]}?" if likely else "Correct it.")
        if len(matches) > 1:
            raise AccelError(f"several domains have a project {given}", f"Give its id: {' or '.join(sorted(matches))}.")
        if matches[0] in found:
            raise AccelError(f"project {names[matches[0]]} is given twice", "Give it once.")
        found[matches[0]] = limit
    return found


def _used(placement: Placement, project: str) -> dict[str, int]:
    return dict(placement.call("GET", f"/usages?{urlencode({'project_id': project})}")["usages"])


def _standing(limits: Mapping[Key, int | None], resource: str, project: str, used: Mapping[str, int]) -> dict[str, Any]:
    applying = (limits.get((resource, owner)) for owner in (project, None))
    limit = next((each for each in applying if each is not None), UNLIMITED)
    usage = used.get(resource.removeprefix(PREFIX), 0)
    return {
        "id": project,
        "limit": limit,
        "usage": usage,
        "headroom": UNLIMITED if limit == UNLIMITED else max(limit - usage, 0),
    }


def _standings(
    services: Services,
    limits: Mapping[Key, int | None],
    resource: str,
    projects: Collection[str],
    names: Mapping[str, str],
) -> list[dict[str, Any]]:
    return [
        {"name": names[project], **_standing(limits, resource, project, _used(services.placement, project))}
        for project in sorted(projects, key=lambda each: (names[each], each))
    ]


def apply(services: Services, quota: Quota, verify: bool, check_mode: bool) -> dict[str, Any]:
    _require_class(services.placement, quota.resource_class)
    resource, names, stored = PREFIX + quota.resource_class, services.identity.projects(), services.limits.read()
    default = stored.get((resource, None)) if quota.default is None else quota.default
    if default is None:
        raise AccelError("it has no default yet, which leaves every other project unlimited", "Give `default`.")
    projects = _by_id(quota.projects, names)
    require_counting(services)
    if verify:
        require_enforcement(services, stored, names, check_mode)
    changed = changes(stored, {(resource, None): default, **{(resource, each): projects[each] for each in projects}})
    if changed and not check_mode:
        services.limits.write(changed)
    shown = {*projects, *(owner for name, owner in stored if name == resource and owner in names and owner)}
    unused = f"No device in Placement has the class {quota.resource_class}, so its limit holds nothing back yet."
    return {
        "changed": bool(changed),
        "default": default,
        "projects": _standings(services, {**stored, **changed}, resource, shown, names),
        "warnings": [] if _is_in_use(services.placement, quota.resource_class) else [unused],
        "diff": diff_of(stored, changed, names),
    }


def remove(services: Services, resource_class: str, check_mode: bool) -> dict[str, Any]:
    """Without a look at Placement, so that a misspelt class can be removed too."""
    stored = services.limits.read()
    changed = changes(stored, {key: None for key in stored if key[0] == PREFIX + resource_class})
    if changed and not check_mode:
        services.limits.write(changed)
    diff = diff_of(stored, changed, services.identity.projects())
    return {"changed": bool(changed), "default": UNLIMITED, "projects": [], "diff": diff}


def _is_device(resource: str) -> bool:
    return resource.startswith(PREFIX) and resource.removeprefix(PREFIX) not in NOT_DEVICES


def survey(services: Services) -> list[dict[str, Any]]:
    """For each class of device that has a limit, the projects that use it or have a limit of their own."""
    # Any login may ask this much, so a cloud without such limits needs no more of one.
    registered = services.identity.listing("registered_limits") if services.has_keystone else []
    if not any(_is_device(each["resource_name"]) for each in registered):
        return []
    stored, names = services.limits.read(), services.identity.projects()
    used = {project: _used(services.placement, project) for project in sorted(names, key=lambda each: names[each])}
    return [
        {
            "resource_class": resource.removeprefix(PREFIX),
            "default": stored[resource, None],
            "projects": [
                {"name": names[project], **_standing(stored, resource, project, used[project])}
                for project in used
                if (resource, project) in stored or used[project].get(resource.removeprefix(PREFIX))
            ],
        }
        for resource in sorted(name for name, owner in stored if owner is None and _is_device(name))
    ]
