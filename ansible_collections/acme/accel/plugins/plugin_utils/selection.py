"""Joins what the inventory declares to what the host has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..module_utils import consent
from ..module_utils._agent.settings import scrub_settings
from ..module_utils._agent.states import DECOMMISSIONED, DRIVES_GRACE
from ..module_utils._core.owners import CYBORG, NOVA
from ..module_utils._host.pci.identity import parse_address
from ..module_utils.cloud.placement import ALIAS_TRAIT, PROFILE_TRAIT, name_in_trait
from ..module_utils.declarations import resource_class, sharing
from ..module_utils.device_kinds import VENDOR
from ..module_utils.errors import AccelError
from ..module_utils.values import words


def _declared(device: Mapping[str, Any], declaration: Mapping[str, Any]) -> dict[str, Any]:
    settings = scrub_settings(declaration)
    shared = sharing(declaration.get("virtual_functions"))
    default_class = device["resource_class"]
    if shared:
        # So that a part is never counted as a whole device.
        default_class = "VGPU" if shared["vgpu_type"] else f"CUSTOM_{device['kind'].upper()}_VF"
    prefix = PROFILE_TRAIT if settings["owner"] == CYBORG else ALIAS_TRAIT
    return {
        **device,
        "virtual_functions": shared,
        "name": declaration["name"],
        "owner": settings["owner"] or NOVA,
        "scrub": settings["scrub"],
        "firmware": settings["firmware"] or "checked",
        # Spelt out, so that taking one out of the inventory takes it out of the ledger.
        "firmware_version": settings["firmware_version"] or [],
        "grace": DRIVES_GRACE * (device["kind"] == "nvme") if settings["grace"] is None else settings["grace"],
        "resource_class": resource_class(declaration.get("resource_class") or default_class),
        # So that a flavor gets its own entry's devices, even where another entry has the same model.
        "traits": [*device["traits"], prefix + name_in_trait(declaration["name"])],
    }


def select(declarations: Sequence[Mapping[str, Any]], found: Sequence[Sequence[Mapping[str, Any]]]) -> dict[str, Any]:
    """`found` has, for each declaration, the devices that its match found."""
    devices: dict[str, dict[str, Any]] = {}
    problems = []
    for declaration, matches in zip(declarations, found):
        name, count = declaration["name"], declaration.get("count")
        if not matches:
            problems.append(f"{name}: its match finds no device. List them with acme.accel.pci_info.")
        elif count is not None and int(count) != len(matches):
            addresses = ", ".join(device["address"] for device in matches)
            problems.append(
                f"{name}: count is {count}, but its match finds {addresses}. Check the cards, or correct it."
            )
        for device in matches:
            address = device["address"]
            if device["sriov"] == "vf":
                problems.append(
                    f"{name}: {address} is a virtual function. Match its device, and declare virtual_functions."
                )
            if address in devices:
                problems.append(
                    f"{address} is matched by both {devices[address]['name']} and {name}. Narrow one match."
                )
            devices[address] = _declared(device, declaration)
    return {"devices": [devices[address] for address in sorted(devices)], "problems": problems}


def _choose(devices: Sequence[Mapping[str, Any]], wanted: object, variable: str, what: str) -> dict[str, Any]:
    """Those that `wanted` names, by entry or by address. All of them, if it is empty."""
    names = words(wanted, variable)
    chosen: set[str] = set()
    problems, by_address = [], bool(names)
    for name in names:
        found = {device["address"] for device in devices if device.get("name") == name}
        if found:
            by_address = False
        else:
            with suppress(AccelError):
                found = {parse_address(name)} & {device["address"] for device in devices}
        if not found:
            problems.append(f"{variable}: no {what} here has the name or address '{name}'. Correct it.")
        chosen |= found
    narrowed = [device for device in devices if device["address"] in chosen or not names]
    return {"devices": narrowed, "by_address": by_address, "problems": problems}


def narrow(
    devices: Sequence[Mapping[str, Any]], wanted: object, recorded: Sequence[Mapping[str, Any]] = ()
) -> dict[str, Any]:
    """`recorded` adds the enrolled devices that are not found, such as one that is off the bus."""
    whole = [device for device in devices if not device["virtual_functions"]]
    found = {device["address"] for device in whole}
    whole += [{"address": each["address"]} for each in recorded if each["owner"] and each["address"] not in found]
    names = words(wanted, "accel_scrub_devices")
    # A script's variable that came out empty must not mean the whole fleet.
    if not names:
        problem = "accel_scrub_devices is empty. Name the devices or, for all of them, give `all` or leave it unset."
        return {"devices": [], "by_address": False, "problems": [problem]}
    means_all = names == ["all"] and not any(device.get("name") == "all" for device in whole)
    return _choose(whole, None if means_all else names, "accel_scrub_devices", "scrubbed device")


def leaving(
    devices: Sequence[Mapping[str, Any]], recorded: Sequence[Mapping[str, Any]], wanted: object
) -> dict[str, Any]:
    """Devices that the host still has on record count too, although they have left the inventory or the server."""
    declared = {device["address"] for device in devices}
    undeclared = [
        {
            "address": each["address"],
            "owner": each["owner"] or NOVA,
            "resource_class": "PCI_DEVICE",
            "virtual_functions": each["state"] == "unscrubbed",
            "scrub": VENDOR if each["state"] == "unscrubbed" else None,
            "guests": [],
        }
        for each in recorded
        # One that was decommissioned earlier may have another use by now.
        if each["address"] not in declared and (wanted or each["state"] != DECOMMISSIONED)
    ]
    chosen = _choose([*devices, *undeclared], wanted, "accel_decommission_devices", "device")
    staying = {each["address"] for each in recorded if each["state"] != DECOMMISSIONED}
    staying -= {device["address"] for device in chosen["devices"]}
    return {**chosen, "last": not staying}


def names_server(globs: object, server: str) -> bool:
    return consent.names(globs, server, "accel_decommission")
