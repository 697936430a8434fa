"""Nova's [pci] settings for a host's devices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils.cloud.providers import ALIAS_TRAIT
from ..module_utils.errors import AccelError


def pci_settings(devices: Sequence[Mapping[str, Any]], classes: Mapping[str, str]) -> dict[str, Any]:
    specs = []
    aliases: dict[str, dict[str, str]] = {}
    for device in devices:
        resource_class = classes[device["address"]]
        specs.append(
            {
                "address": device["address"],
                "vendor_id": device["vendor_id"],
                "product_id": device["device_id"],
                "resource_class": resource_class,
                "traits": ",".join(device["traits"]),
                "one_time_use": "true",
                # Or libvirt could hand a card that a tenant has touched to the host's driver.
                "managed": "no",
            }
        )
        alias = {
            "name": device["name"],
            "resource_class": resource_class,
            "traits": next(trait for trait in device["traits"] if trait.startswith(ALIAS_TRAIT)),
            # Nova gives out a device that is capable of SR-IOV only to an alias that asks for one.
            "device_type": "type-PF" if device["sriov"] == "pf" else "type-PCI",
        }
        if aliases.setdefault(device["name"], alias) != alias:
            raise AccelError(
                f"{device['name']}: its devices differ in class or in SR-IOV, which one alias cannot",
                "Split the entry in two.",
            )
    return {"device_spec": specs, "alias": list(aliases.values())}
