"""Which quotas Nova goes by, and the copy of its own into Keystone that must precede a change of that."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..errors import AccelError
from .compute import Compute
from .limits import Key, changes, diff_of
from .services import Services

# The API version that came with Nova 34, which is the first to count the devices of an alias or a profile.
FIRST_TO_COUNT_DEVICES = "2.104"
# The last with every quota in it.
_ALL_QUOTAS = "compute 2.56"
_PER_PROJECT = {"servers": "instances", "class:VCPU": "cores", "class:PCPU": "cores", "class:MEMORY_MB": "ram"}
# With unified limits, Nova reads only the default of these.
_CLOUD_WIDE = {
    "server_key_pairs": "key_pairs",
    "server_groups": "server_groups",
    "server_group_members": "server_group_members",
    "server_metadata_items": "metadata_items",
    "server_injected_files": "injected_files",
    "server_injected_file_content_bytes": "injected_file_content_bytes",
    "server_injected_file_path_bytes": "injected_file_path_bytes",
}
# No project has this class, and Nova stores its quotas only if it does not use Keystone's.
_PROBE_CLASS, _PROBE_VALUE = "/os-quota-class-sets/acme-accel-probe", 2_000_000_011
# From then on Nova's own quotas go stale, and a controller that still has the old driver must not bring them back.
_IN_FORCE = ("acme-accel-in-force", None)
_MOST_SHOWN = 10


def _quotas(nova: Compute, path: str) -> dict[str, Any]:
    return dict(nova.call("GET", f"/os-quota-sets/{path}", version=_ALL_QUOTAS)["quota_set"])


def require_counting(services: Services) -> None:
    if not services.nova.has_version(FIRST_TO_COUNT_DEVICES):
        raise AccelError(
            "Nova is older than 34, and does not count the devices of an alias or a profile against a limit",
            "Nothing was changed. Upgrade Nova.",
        )
    model = services.identity.call("GET", "/limits/model")["model"]["name"]
    if model != "flat":
        raise AccelError(f"Nova cannot enforce Keystone's limit model, {model}", "Set its enforcement_model to flat.")


def goes_by_keystone(services: Services, stored: Mapping[Key, int], project: str, check_mode: bool) -> bool:
    """Nova's API does not say which driver it has. `project` is any one."""
    nova, servers = services.nova, stored.get(("servers", None), 0)
    # Only the driver that enforces nothing says this.
    if _quotas(nova, f"{project}/detail")["instances"]["reserved"] < 0:
        return False
    probe = nova.call("GET", _PROBE_CLASS)["quota_class_set"]
    if probe["instances"] == servers and not check_mode:
        probe = nova.call("PUT", _PROBE_CLASS, {"quota_class_set": {"instances": _PROBE_VALUE}})["quota_class_set"]
    return bool(probe["instances"] == servers)


def require_enforcement(
    services: Services, stored: Mapping[Key, int], projects: Collection[str], check_mode: bool
) -> None:
    if not goes_by_keystone(services, stored, min(projects), check_mode):
        raise AccelError(
            "Nova does not go by this region's limits in Keystone, so this one would not be enforced",
            "Nothing was changed. Run acme.accel.tenancy, which gives Nova the unified limits driver.",
        )
    # Keystone gives a login that may not see other projects' limits an empty list, and no error.
    for resource, owner in [key for key in stored if key[0] == "servers" and key[1] in projects][:1]:
        if _quotas(services.nova, str(owner))["instances"] != stored[resource, owner]:
            raise AccelError(
                "Nova does not see the projects' own limits", "Give the login in its [oslo_limit] the role admin."
            )


def _losses(
    services: Services, defaults: Mapping[str, int], projects: Mapping[str, Mapping[str, int]], names: Mapping[str, str]
) -> Iterator[str]:
    for project, quotas in projects.items():
        for name in _CLOUD_WIDE.values():
            if quotas[name] != defaults[name]:
                yield f"{name} of project {names[project]}"
    for project, user in sorted(each for each in services.identity.members() if each[0] in projects):
        own = _quotas(services.nova, f"{project}?user_id={user}")
        for name in sorted({*_PER_PROJECT.values(), *_CLOUD_WIDE.values()}):
            if own[name] != projects[project][name]:
                yield f"{name} of user {user} in project {names[project]}"


def _as_limits(defaults: Mapping[str, int], projects: Mapping[str, Mapping[str, int]]) -> dict[Key, int | None]:
    limits: dict[Key, int | None] = {
        (resource, None): defaults[name] for resource, name in {**_PER_PROJECT, **_CLOUD_WIDE}.items()
    }
    for project, quotas in projects.items():
        for resource, name in _PER_PROJECT.items():
            limits[resource, project] = None if quotas[name] == defaults[name] else quotas[name]
    return limits


def copy_quotas(services: Services, login: Mapping[str, str] | None, check_mode: bool) -> dict[str, Any]:
    """`login` has the `user` and the `project` with which Nova will read the limits."""
    require_counting(services)
    names, stored = services.identity.projects(), services.limits.read()
    result = {"changed": False, "endpoint_id": services.limits.endpoint_id, "in_force": True}
    if login and not services.identity.is_admin(login["user"], login["project"]):
        raise AccelError(
            f"Nova logs in as {login['user']}, which needs the role admin in {login['project']} to read limits",
            "Nothing was changed. Give it that, or give Nova an [oslo_limit] login of your own.",
        )
    if goes_by_keystone(services, stored, min(names), check_mode) or _IN_FORCE in stored:
        if _IN_FORCE not in stored and not check_mode:
            services.limits.write({_IN_FORCE: 0})
        return {**result, "changed": _IN_FORCE not in stored}
    defaults = _quotas(services.nova, f"{min(names)}/defaults")
    projects = {project: _quotas(services.nova, project) for project in names}
    losses = list(_losses(services, defaults, projects, names))
    if losses:
        more = f", and {len(losses) - _MOST_SHOWN} more" if len(losses) > _MOST_SHOWN else ""
        raise AccelError(
            f"unified limits have no place for these quotas of Nova's: {', '.join(losses[:_MOST_SHOWN])}{more}",
            "Nothing was changed. Remove them from Nova, and run again.",
            losses=losses,
        )
    copied = _as_limits(defaults, projects)
    changed = changes(stored, copied)
    dormant = sorted(name for name, owner in stored.keys() - copied.keys() if not owner)
    result["warnings"] = [f"Keystone has a limit on {name}, which Nova will now begin to enforce." for name in dormant]
    if changed and not check_mode:
        services.limits.write(changed)
        # Now that the two agree, only the probe tells them apart, and check mode cannot set it.
        goes_by_keystone(services, services.limits.read(), min(names), check_mode)
    return {**result, "changed": bool(changed), "in_force": False, "diff": diff_of(stored, changed, names)}
