"""Reasons why the host cannot give a device away."""

from __future__ import annotations

import errno
import fcntl
import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..devices import nvidia_driver, vgpu
from . import holders, sysfs
from .holders import OpenNodes
from .sysfs import Function, card_of, read_text

_IFF_UP = 1
_SIOCGIFADDR = 0x8915


def _unsafe_host() -> Iterator[str]:
    if "pcie_acs_override" in (read_text(holders.PROC / "cmdline") or ""):
        yield "the kernel runs with pcie_acs_override, so IOMMU groups do not isolate"
    for module, parameter in (("vfio_iommu_type1", "allow_unsafe_interrupts"), ("vfio", "enable_unsafe_noiommu_mode")):
        if read_text(sysfs.SYS / "module" / module / "parameters" / parameter) == "Y":
            yield f"{module} runs with {parameter}"


def _is_claimed(node: str) -> bool:
    """The kernel refuses an exclusive open of a disk with a mount, swap, LVM, md or ZFS on any part of it."""
    try:
        os.close(os.open(node, os.O_RDONLY | os.O_EXCL | os.O_NONBLOCK))
    except OSError as error:
        return error.errno == errno.EBUSY
    return False


def _block_nodes(name: str) -> list[str]:
    # With NVMe multipath the PCI device has only a hidden path, nvme0c0n1, to the disk nvme0n1.
    disk = re.sub(r"^(nvme\d+)c\d+", r"\1", name)
    partitions = (sysfs.SYS / "class/block" / disk).glob(f"{disk}*")
    return [f"/dev/{disk}", *(f"/dev/{partition.name}" for partition in partitions)]


def _holds_framebuffer(function: Function) -> bool:
    """The firmware's console may be on a GPU that is not the boot VGA."""
    memory = read_text(holders.PROC / "iomem") or ""
    starts = re.findall(
        r"(?m)^\s*([0-9a-f]+)-[0-9a-f]+ : (?:BOOTFB|efifb|vesafb|simple-?(?:fb|framebuffer|drm))", memory
    )
    return any(0 < first <= int(start, 16) <= last for start in starts for first, last, _ in function.bars())


def _has_address(interface: str) -> bool:
    """An interface that is down keeps its IPv4 address, and loses its routes and its IPv6 ones."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
            return bool(fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("256s", interface.encode())))
    except OSError:
        return False


class Guards:
    def __init__(self) -> None:
        import pyudev

        self._udev = pyudev.Context()
        self._open = OpenNodes()
        self._host = list(_unsafe_host())

    def host_blockers(self, function: Function) -> list[str]:
        """Why no tenant would be isolated, whatever the device is doing."""
        if function.iommu_group is None:
            return ["it is in no IOMMU group: turn the IOMMU on in the firmware and on the kernel's command line"]
        return list(self._host)

    def blockers(self, function: Function) -> list[str]:
        found = self.host_blockers(function)
        found += [f"it is held by {holder}" for holder in self._open.vfio_holders(function)]
        for member in function.group_members():
            uses = list(self._uses(member))
            if card_of(member.address) != card_of(function.address):
                uses.append("is another card")
            subject = "it" if member.address == function.address else f"{member.address}, in its IOMMU group,"
            found += [f"{subject} {use}" for use in uses]
        return found

    def _uses(self, function: Function) -> Iterator[str]:
        if function.pci_class in ("0600", "0601", "0604", "0806"):
            yield "is part of the host's chipset"
            return
        if function.attribute("boot_vga") == "1" or _holds_framebuffer(function):
            yield "is the boot console"
        if function.number("sriov_numvfs") or vgpu.mdevs(function):
            yield "has live virtual functions"
        if not function.on_vfio:
            yield from self._uses_through_driver(function)

    def _uses_through_driver(self, function: Function) -> Iterator[str]:
        nodes = nvidia_driver.nodes(function)
        for child in self._children(function):
            if child.subsystem == "block" and child.device_type == "disk":
                disk, *partitions = _block_nodes(child.sys_name)
                nodes += [disk, *partitions]
                if _is_claimed(disk):
                    yield f"backs {disk}, which the host has mounted, or uses for swap, LVM or RAID"
            elif child.subsystem == "net":
                yield from _network_uses(Path(child.sys_path))
            elif child.device_node:
                nodes.append(child.device_node)
        if (function.path / "net").is_dir() and not any((function.path / "net").iterdir()):
            yield "has an interface in another network namespace"
        yield from (f"is open in {holder}" for holder in self._open.holders(*nodes))

    def _children(self, function: Function) -> list[Any]:
        import pyudev

        return list(pyudev.Devices.from_name(self._udev, "pci", function.address).children)


def _network_uses(interface: Path) -> Iterator[str]:
    uppers = sorted(path.name.removeprefix("upper_") for path in interface.glob("upper_*"))
    if uppers:
        yield f"carries {interface.name}, which is part of {', '.join(uppers)}"
    elif int(read_text(interface / "flags") or "0", 16) & _IFF_UP:
        yield f"carries {interface.name}, which is up"
    elif _has_address(interface.name):
        yield f"carries {interface.name}, which has an address"
