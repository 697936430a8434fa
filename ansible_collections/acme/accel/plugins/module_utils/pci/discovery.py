"""Lists a host's accelerators."""

from __future__ import annotations

from typing import Any

from ..device_kinds import kind_of
from .guards import Guards
from .matching import Match
from .naming import RESOURCE_CLASSES, traits_of
from .sharing import Share, SharedDevice
from .sysfs import Function


def _describe(function: Function, kind: str) -> dict[str, Any]:
    return {
        "address": function.address,
        "kind": kind,
        "vendor_id": function.vendor_id,
        "device_id": function.device_id,
        "driver": function.driver,
        "iommu_group": function.iommu_group,
        "numa_node": function.number("numa_node"),
        "serial": function.serial,
        "sriov": "vf" if function.is_vf else "pf" if function.number("sriov_totalvfs") else None,
        "parent": function.parent,
        "resource_class": RESOURCE_CLASSES[kind],
        "traits": traits_of(kind, function.vendor_id, function.device_id),
    }


def find_devices(match: Match) -> list[dict[str, Any]]:
    import pyudev

    guards = Guards()
    devices = []
    for address in sorted(device.sys_name for device in pyudev.Context().list_devices(subsystem="pci")):
        function = Function(address)
        kind = kind_of(function.vendor_id, function.device_id, function.pci_class)
        offered = kind and not function.is_vf and function.attribute("boot_vga") != "1"
        if offered or match.names_device:
            device = _describe(function, kind or "accelerator")
            if match.accepts(device):
                device["parts"] = SharedDevice(address, Share(0, None)).parts()
                devices.append({**device, "blockers": guards.blockers(function)})
    return devices
