"""Accelerator requests: what they are, which have leaked, and how they are made, unbound and deleted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

from ..errors import AccelError
from .cyborg import Cyborg, Request
from .profiles import request_counts
from .services import Services

BOUND, BINDING = "Bound", "BindStarted"
UNBOUND = ("Initial", "Unbound")


def _attach_handle(request: Request) -> dict[str, Any] | None:
    if request["state"] != BOUND:
        return None
    info = request["attach_handle_info"]
    has_address = {"domain", "bus", "device", "function"} <= info.keys()
    return {
        "type": request["attach_handle_type"],
        "uuid": request.get("attach_handle_uuid"),
        "address": "{domain}:{bus}:{device:0>2}.{function}".format(**info) if has_address else None,
        "info": info,
    }


def describe(request: Request) -> dict[str, Any]:
    return {
        "uuid": request["uuid"],
        "state": request["state"],
        "profile": request["device_profile_name"],
        "group": request["device_profile_group_id"],
        "project": request.get("project_id"),
        "hypervisor": request["hostname"],
        "provider": request["device_rp_uuid"],
        "instance": request["instance_uuid"],
        "attach_handle": _attach_handle(request),
    }


def outcome(before: Sequence[Request], after: Sequence[Request]) -> dict[str, Any]:
    old, new = ({each["uuid"]: each["state"] for each in requests} for requests in (before, after))
    return {"changed": old != new, "requests": [*map(describe, after)], "diff": {"before": old, "after": new}}


def with_leaks(services: Services, requests: Sequence[Request]) -> list[dict[str, Any]]:
    has_server = cache(lambda instance: services.nova.has_server(instance))

    def leak(request: Request) -> str | None:
        instance = request["instance_uuid"]
        if not instance:
            return "belongs to no guest"
        return None if has_server(instance) else f"belongs to {instance}, which Nova does not have"

    return [{**describe(request), "leak": leak(request)} for request in requests]


def require_profile(cyborg: Cyborg, name: str) -> dict[str, Any]:
    profile = cyborg.profile(name)
    if profile is None:
        raise AccelError(f"Cyborg has no profile {name}", "Make it with acme.accel.device_profile.")
    return profile


def planned(profile: Mapping[str, Any]) -> list[Request]:
    """The requests that Cyborg would make."""
    groups = [group for group, count in enumerate(request_counts(profile["groups"])) for _ in range(count)]
    return [
        {
            **dict.fromkeys(("hostname", "device_rp_uuid", "instance_uuid")),
            **{"uuid": f"new-{number}", "state": UNBOUND[0]},
            **{"device_profile_name": profile["name"], "device_profile_group_id": group},
        }
        for number, group in enumerate(groups, start=1)
    ]


def in_order(requests: Collection[Request]) -> list[Request]:
    return sorted(requests, key=lambda each: (each["device_profile_group_id"], each["uuid"]))


def having(cyborg: Cyborg, field: str, values: Collection[str]) -> list[Request]:
    return in_order([each for each in cyborg.requests() if each[field] in values])


def read_again(cyborg: Cyborg, requests: Sequence[Request]) -> list[Request]:
    return having(cyborg, "uuid", {each["uuid"] for each in requests})


def spare(cyborg: Cyborg, profile: str) -> list[Request]:
    """The profile's unbound requests in the caller's own project. Another project's may be Nova's, in mid-build."""
    found = having(cyborg, "device_profile_name", [profile])
    return [each for each in found if cyborg.project in (None, each["project_id"]) and each["state"] in UNBOUND]


def create(cyborg: Cyborg, name: str, check_mode: bool) -> dict[str, Any]:
    """A whole set that is there already will do."""
    wanted = planned(require_profile(cyborg, name))
    missing = Counter(each["device_profile_group_id"] for each in wanted)
    found = []
    for request in spare(cyborg, name):
        if missing[request["device_profile_group_id"]]:
            missing[request["device_profile_group_id"]] -= 1
            found.append(request)
    if len(found) == len(wanted):
        return outcome(found, found)
    return outcome([], wanted if check_mode else in_order(cyborg.create_requests(name)))


def _require_no_guest(services: Services, requests: Sequence[Request]) -> None:
    """Cyborg would free the device under it, and the guest would next start without."""
    for each in requests:
        instance = each["instance_uuid"]
        if each["device_rp_uuid"] in services.placement.allocations_of(instance)["allocations"]:
            raise AccelError(
                f"request {each['uuid']} is that of guest {instance}, to which its device is allocated",
                "Nothing was changed. Delete the guest or, if it is gone, run `nova-manage placement audit --delete`.",
            )


def release(services: Services, requests: Sequence[Request], delete: bool, check_mode: bool) -> dict[str, Any]:
    cyborg, uuids = services.cyborg, [each["uuid"] for each in requests]
    bound = [each for each in requests if each["instance_uuid"]]
    if bound:
        cyborg.require_service_token()
        _require_no_guest(services, bound)
    unbound = {"state": UNBOUND[1], "hostname": None, "device_rp_uuid": None, "instance_uuid": None}
    after = [] if delete else [{**each, **unbound} if each["instance_uuid"] else each for each in requests]
    if not check_mode:
        cyborg.unbind(each["uuid"] for each in bound)
        cyborg.delete_requests(uuids if delete else [])
        after = read_again(cyborg, requests)
        for each in after:
            if delete or each["instance_uuid"]:
                raise AccelError(f"request {each['uuid']} is still there, and {each['state']}", "See Cyborg's log.")
    return outcome(requests, after)
