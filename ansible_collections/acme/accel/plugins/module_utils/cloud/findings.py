"""What is wrong with a tree, as far as Placement shows it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .wanted import WantedProvider, double_counts

Finding = dict[str, Any]


def finding(kind: str, address: str | None, message: str, remedy: str) -> Finding:
    return {"kind": kind, "address": address, "message": message, "remedy": remedy}


def _offered_twice(address: str, providers: list[Mapping[str, Any]], declared: str | None) -> Finding | None:
    # Several providers of one owner may each offer another part of a device, but not beside one for the whole.
    places = [provider["address"] for provider in providers]
    is_twice = len(places) > len(set(places)) or (address in places and len(places) > 1)
    owners = {provider["owner"] for provider in providers}
    if declared and (declared == "nova" or owners != {"unknown"}):
        owners.add(declared)
    offers = " and ".join(f"{provider['name']} ({provider['owner']})" for provider in providers)
    if len(owners) > 1:
        message = f"It is offered by {offers}" + (f", and declared for {declared}." if declared else ".")
        return finding("two_owners", address, message, "Take it from the configuration of all owners but one.")
    if is_twice:
        return finding("counted_twice", address, f"It is offered by {offers}.", "Have its owner offer it one way only.")
    return None


def in_tree(
    tree: Mapping[str, Any], wanted: Sequence[WantedProvider] = (), flat: Collection[str] | None = None
) -> list[Finding]:
    """`tree` is as `describe` returns it. Only `wanted` can say which addresses are parts of one device."""
    whole = {part: device.address for device in wanted for part in device.parts}
    declared = {device.address: device.owner for device in wanted}
    by_device: dict[str, list[Mapping[str, Any]]] = {}
    for provider in (*tree["providers"], *tree["other_providers"]):
        if provider["address"] and provider["total"]:
            by_device.setdefault(whole.get(provider["address"], provider["address"]), []).append(provider)
    found = [_offered_twice(address, providers, declared.get(address)) for address, providers in by_device.items()]
    if by_device:
        nested = {provider["resource_class"] for providers in by_device.values() for provider in providers}
        on_node = tree["node"]["totals"].keys()
        for name in sorted({*double_counts(on_node, wanted, flat), *(on_node & nested)}):
            message = f"The compute node itself counts {name}, beside its devices' own providers."
            remedy = "Run acme.accel.reshape or, if that counts something else, set accel_flat_classes."
            found.append(finding("counted_twice", None, message, remedy))
    for provider in (each for each in tree["providers"] if each.get("remade")):
        message = "Nova has made its provider anew, or does not read acme-accel.yaml, so no alias finds it."
        found.append(finding("remade_provider", provider["address"], message, "Run acme.accel.site."))
    return [each for each in found if each]
