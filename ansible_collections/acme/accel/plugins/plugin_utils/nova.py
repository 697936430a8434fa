"""Nova's settings for a host's devices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils.cloud.providers import ALIAS_TRAIT
from ..module_utils.errors import AccelError


def _specs(device: Mapping[str, Any], resource_class: str) -> list[dict[str, str]]:
    shared = device["virtual_functions"]
    return [
        {
            "address": each["address"],
            "vendor_id": device["vendor_id"],
            "product_id": each["device_id"],
            "resource_class": resource_class,
            "traits": ",".join(device["traits"]),
            # On a virtual function this tag, even as false, keeps nova-compute from starting.
            **({} if shared else {"one_time_use": "true"}),
            # Or libvirt could hand a card that a tenant has touched to the host's driver.
            "managed": "no",
        }
        for each in (device["parts"] if shared else [device])
    ]


def _alias(device: Mapping[str, Any], resource_class: str) -> dict[str, str]:
    # Nova gives out a device that is capable of SR-IOV only to an alias that asks for one.
    kind = "VF" if device["virtual_functions"] else "PF" if device["sriov"] == "pf" else "PCI"
    trait = next(trait for trait in device["traits"] if trait.startswith(ALIAS_TRAIT))
    return {"name": device["name"], "resource_class": resource_class, "traits": trait, "device_type": f"type-{kind}"}


def pci_settings(devices: Sequence[Mapping[str, Any]], classes: Mapping[str, str]) -> dict[str, Any]:
    specs = []
    aliases: dict[str, dict[str, str]] = {}
    mdev_parents: dict[str, dict[str, None]] = {}
    for device in devices:
        mdevs = [part for part in device["parts"] if part["mdev"]] if device["virtual_functions"] else []
        for part in mdevs:
            mdev_parents.setdefault(part["vgpu_type"], {})[part["address"]] = None
        if mdevs:
            continue
        specs += _specs(device, classes[device["address"]])
        alias = _alias(device, classes[device["address"]])
        if aliases.setdefault(device["name"], alias) != alias:
            raise AccelError(
                f"{device['name']}: its devices differ in class or in SR-IOV, which one alias cannot",
                "Split the entry in two.",
            )
    mdev_types = {kind: list(parents) for kind, parents in mdev_parents.items()}
    return {"device_spec": specs, "alias": list(aliases.values()), "mdev_types": mdev_types}
