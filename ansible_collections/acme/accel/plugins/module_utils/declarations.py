"""The settings that an entry of accel_devices, or of a module's `devices`, may carry."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ._core.owners import NOVA
from ._host.pci.identity import parse_address
from .cloud.wanted import WantedProvider
from .device_kinds import VENDOR
from .errors import AccelError, about
from .values import mapping, optional_text, text, whole_number, words

_STANDARD_CLASSES = ("PGPU", "FPGA", "PCI_DEVICE", "VGPU")


def resource_class(value: object) -> str:
    """As Nova would spell it: any difference would make Nova rewrite the inventory, and open the device."""
    name = re.sub(r"[^A-Z0-9]+", "_", text(value, "resource_class").upper())
    return name if name in _STANDARD_CLASSES or name.startswith("CUSTOM_") else f"CUSTOM_{name}"


def vgpu_type(value: object) -> str | None:
    """A number is as good as text here: NVIDIA's ids are plain decimal."""
    name = optional_text(str(value) if type(value) is int else value, "vgpu_type")
    if name and not re.fullmatch(r"[\w .+()-]+", name):
        raise AccelError("vgpu_type has characters that no type's name has", "Correct it.")
    return name


def sharing(value: object) -> dict[str, Any] | None:
    if value is None:
        return None
    declared = mapping(value, ("count", "vgpu_type"), required=["count"])
    return {"count": whole_number(declared["count"], "count"), "vgpu_type": vgpu_type(declared.get("vgpu_type"))}


def is_left_to_vendor(device: Mapping[str, Any]) -> bool:
    steps = device.get("scrub")
    first = steps[0] if isinstance(steps, (list, tuple)) and steps else steps
    return words(str(next(iter(first), "") if isinstance(first, Mapping) else first).lower(), "scrub") == [VENDOR]


def owner_name(value: object) -> str:
    name = text(value, "owner").lower()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise AccelError("this cannot be an owner's name", "Use letters, digits and '_'.")
    return name


def placement_names(value: object, name: str) -> list[str] | None:
    """Classes or traits. None where nothing is said, which is not the same as `none`."""
    names = [word.upper() for word in words(value, name)]
    for word in names:
        if not re.fullmatch(r"[A-Z0-9_]+", word):
            raise AccelError(f"{name} has '{word}', which Placement cannot have", "Write it as Placement does.")
    return None if not names and value != [] else [word for word in names if word != "NONE"]


def wanted_provider(device: Mapping[str, Any]) -> WantedProvider:
    with about(device["address"]):
        pooled, parts = is_left_to_vendor(device), device.get("parts") or []
        if device.get("sriov") == "vf" and not pooled:
            raise AccelError("it is a virtual function, which Nova pools and cannot gate", "Declare `scrub: vendor`.")
        return WantedProvider(
            address=device.get("parent") or device["address"],
            resource_class=resource_class(device.get("resource_class")),
            traits=frozenset(device.get("traits") or []),
            guests=frozenset(guest.lower() for guest in words(device.get("guests"), "guests")),
            owner=owner_name(device.get("owner") or NOVA),
            pooled=pooled,
            mediated=pooled and any(part["mdev"] for part in parts),
            parts=tuple(part["address"] for part in parts),
        )


def device_list(value: list[Any]) -> list[dict[str, Any]]:
    """Addresses, or mappings as pci_info returns them."""
    mappings = [item if isinstance(item, Mapping) else {"address": item} for item in value]
    devices = [{**item, "address": parse_address(item.get("address"))} for item in mappings]
    if len({device["address"] for device in devices}) < len(devices):
        raise AccelError("a device is listed twice", "List each once.")
    return devices
