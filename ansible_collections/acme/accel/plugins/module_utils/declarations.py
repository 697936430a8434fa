"""The settings that an entry of accel_devices, or of a module's `devices`, may carry."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .errors import AccelError
from .pci.identity import parse_address
from .scrub.lifecycle import OWNERS
from .scrub.methods import METHODS
from .values import one_of, text, words

_STANDARD_CLASSES = ("PGPU", "FPGA", "PCI_DEVICE")


def resource_class(value: object) -> str:
    """As Nova would spell it: any difference would make Nova rewrite the inventory, and open the device."""
    name = re.sub(r"[^A-Z0-9]+", "_", text(value, "resource_class").upper())
    return name if name in _STANDARD_CLASSES or name.startswith("CUSTOM_") else f"CUSTOM_{name}"


def scrub_settings(declared: Mapping[str, Any]) -> dict[str, Any]:
    """None, or no steps, where the declaration is silent."""
    owner, firmware = declared.get("owner"), declared.get("firmware")
    steps = [one_of(step, "scrub", METHODS) for step in words(declared.get("scrub"), "scrub")]
    if not steps and declared.get("scrub") is not None:
        raise AccelError("scrub has no steps", "Name one, or leave it out for the device's default.")
    return {
        "owner": None if owner is None else one_of(owner, "owner", OWNERS),
        "scrub": steps or None,
        "firmware": None if firmware is None else one_of(firmware, "firmware", ("checked", "unchecked")),
    }


def device_list(value: list[Any]) -> list[dict[str, Any]]:
    """Addresses, or mappings as pci_info returns them."""
    mappings = [item if isinstance(item, Mapping) else {"address": item} for item in value]
    devices = [{**item, "address": parse_address(item.get("address"))} for item in mappings]
    if len({device["address"] for device in devices}) < len(devices):
        raise AccelError("a device is listed twice", "List each once.")
    return devices
