"""Lists a host's accelerators."""

from __future__ import annotations

from typing import Any

from ...device_kinds import kind_of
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


def _addresses() -> list[str]:
    import pyudev

    return sorted(device.sys_name for device in pyudev.Context().list_devices(subsystem="pci"))


def find_devices(*matches: Match) -> list[list[dict[str, Any]]]:
    """What each of them finds, in one pass."""
    guards = Guards()
    found: list[list[dict[str, Any]]] = [[] for _ in matches]
    for address in _addresses():
        function = Function(address)
        kind = kind_of(function.vendor_id, function.device_id, function.pci_class)
        offered = kind and not function.is_vf and function.attribute("boot_vga") != "1"
        asking = [(match, devices) for match, devices in zip(matches, found) if offered or match.names_device]
        device = _describe(function, kind or "accelerator") if asking else {}
        takers = [devices for match, devices in asking if match.accepts(device)]
        if takers:
            device |= {"parts": SharedDevice(address, Share(0, None)).parts(), "blockers": guards.blockers(function)}
        for devices in takers:
            devices.append(device)
    return found
