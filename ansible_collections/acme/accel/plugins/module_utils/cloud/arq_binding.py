"""Binds a batch of requests whole, or not at all. Cyborg itself stops at the first that fails, and leaves the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.owners import CYBORG
from ..errors import AccelError
from ..waiting import wait_for
from . import arqs
from .arqs import BINDING, BOUND, UNBOUND, read_again
from .cyborg import Cyborg, Request
from .placement import Provider
from .services import Services
from .tree import Tree, require_tree


@dataclass(frozen=True)
class Target:
    hypervisor: str
    providers: Sequence[str]
    """By name, UUID or PCI address: one for each group of the profile, or one for all."""
    instance: str


def _provider(tree: Tree, given: str) -> Provider:
    for child in tree.others:
        if child.owner == CYBORG and given in (child.provider.name, child.provider.uuid, child.address):
            return child.provider
    known = ", ".join(child.provider.name for child in tree.others if child.owner == CYBORG) or "none"
    raise AccelError(f"Cyborg has no provider {given} on this host", f"It has {known}.")


def _check_fit(provider: Provider, group: Mapping[str, str], instance: str) -> None:
    """Cyborg checks none of this: it trusts Nova's scheduler."""
    for key, value in group.items():
        kind, _, name = key.partition(":")
        has = name in (provider.inventories if kind == "resources" else provider.traits)
        if kind != "accel" and has == (value == "forbidden"):
            raise AccelError(f"{provider.name} does not meet the profile's {key}", "Choose another provider.")
    if instance in provider.consumers:
        return
    used = sum(sum(held.values()) for held in provider.consumers.values())
    if used >= sum(each["total"] - each["reserved"] for each in provider.inventories.values()):
        raise AccelError(
            f"{provider.name} is allocated to another, or is closed and may be dirty", "Choose one that is open."
        )


def _by_group(tree: Tree, target: Target, groups: Sequence[Mapping[str, str]]) -> list[Provider]:
    given = [*target.providers] * (len(groups) if len(target.providers) == 1 else 1)
    if len(given) != len(groups):
        raise AccelError(f"the profile has {len(groups)} groups", "Give one provider for each, in their order.")
    return [_provider(tree, each) for each in given]


def _roll_back(cyborg: Cyborg, requests: Sequence[Request], instance: str, are_ours: bool) -> None:
    # Only this instance's: another caller may have taken a request meanwhile.
    cyborg.unbind(each["uuid"] for each in read_again(cyborg, requests) if each["instance_uuid"] == instance)
    for each in read_again(cyborg, requests):
        if each["instance_uuid"] == instance:
            raise AccelError(f"request {each['uuid']} stays {each['state']}", "See Cyborg's log.")
        if are_ours:
            cyborg.delete_requests([each["uuid"]])


def _attempt(
    cyborg: Cyborg, requests: Sequence[Request], providers: Sequence[Provider], target: Target, timeout: int
) -> AccelError | None:
    """What Cyborg answers is not the result: a bind goes on afterwards, or fails only in telling Nova."""
    try:
        chosen = {each["uuid"]: providers[each["device_profile_group_id"]].uuid for each in requests}
        cyborg.bind(chosen, target.hypervisor, target.instance)
        wait_for(
            lambda: all(each["state"] not in (BINDING, UNBOUND[0]) for each in read_again(cyborg, requests)), timeout
        )
    except AccelError as error:
        return error
    return None


def _bind_batch(
    cyborg: Cyborg, requests: Sequence[Request], providers: Sequence[Provider], target: Target, timeout: int, ours: bool
) -> tuple[list[Request], list[str]]:
    error = _attempt(cyborg, requests, providers, target, timeout)
    try:
        after = read_again(cyborg, requests)
        if [(each["state"], each["instance_uuid"]) for each in after] == [(BOUND, target.instance)] * len(requests):
            return after, [f"The requests are bound, although {error.cause}"] if error else []
        _roll_back(cyborg, requests, target.instance, ours)
    except AccelError as second:
        raise AccelError(
            f"the batch failed, and may be half bound, because {second.cause}",
            "Run again, which first takes back what is left.",
            requests=[*map(arqs.describe, requests)],
        ) from second
    states, cause = ", ".join(each["state"] for each in after), error.cause if error else "it failed or timed out"
    raise AccelError(
        f"the batch was taken back, with its requests at {states}: {cause}",
        error.next_step if error else "See Cyborg's log.",
    )


def _is_done(held: Sequence[Request], batch: Sequence[Request], providers: Sequence[Provider]) -> bool:
    wanted = [(each["device_profile_name"], providers[each["device_profile_group_id"]].uuid, BOUND) for each in batch]
    return sorted((each["device_profile_name"], each["device_rp_uuid"], each["state"]) for each in held) == sorted(
        wanted
    )


def bind(
    services: Services, name: str | None, given: Sequence[Request], target: Target, timeout: int, check_mode: bool
) -> dict[str, Any]:
    """The `given` requests, or else new ones of the profile `name`."""
    cyborg = services.cyborg
    cyborg.require_service_token()
    names = {name} if name else {each["device_profile_name"] for each in given}
    if len(names) != 1:
        raise AccelError("a batch must be of one profile", "Bind each profile's requests to an instance of their own.")
    profile = arqs.require_profile(cyborg, names.pop())
    tree = require_tree(services.placement, target.hypervisor)
    target = Target(tree.hypervisor, target.providers, target.instance)
    providers, batch = _by_group(tree, target, profile["groups"]), given or arqs.planned(profile)
    held = arqs.having(cyborg, "instance_uuid", [target.instance])
    is_this_batch = not given or all(each in given for each in held)
    if is_this_batch and _is_done(held, batch, providers):
        return arqs.outcome(held, held)
    if held and not (is_this_batch and any(each["state"] != BOUND for each in held)):
        raise AccelError(f"{target.instance} has other requests already", "Delete those first: Cyborg adds none.")
    for each in given:
        if each["instance_uuid"] not in (None, target.instance):
            raise AccelError(f"request {each['uuid']} is bound to {each['instance_uuid']}", "Unbind it first.")
    for provider, group in zip(providers, profile["groups"]):
        _check_fit(provider, group, target.instance)
    # What a run that was killed has left half bound.
    arqs.release(services, held, not given, check_mode)
    if check_mode:
        handle: Request = {
            "state": BOUND,
            "attach_handle_type": None,
            "attach_handle_info": {},
            "hostname": target.hypervisor,
        }
        places = [providers[each["device_profile_group_id"]].uuid for each in batch]
        after = [
            {**each, **handle, "instance_uuid": target.instance, "device_rp_uuid": place}
            for each, place in zip(batch, places)
        ]
        return arqs.outcome(given or held, after)
    # New ones, not spare ones, which two callers at once would both take.
    requests = given or arqs.in_order(cyborg.create_requests(profile["name"]))
    after, warnings = _bind_batch(cyborg, requests, providers, target, timeout, ours=not given)
    return {**arqs.outcome(given or held, after), "warnings": warnings}
