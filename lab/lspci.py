"""Turns the output of `lspci -vvv` into a sysfs for umockdev to replay."""

import os
import re
import struct
from pathlib import Path

from lab.playbooks import PROJECT

CAPTURES = Path(os.environ.get("ACCEL_CAPTURES") or PROJECT.parent / "shared/data")
EIGHT_H100S = CAPTURES / "pci/dell-8x-h100/lspci-vvv"

# lspci printed names, so these are pci.ids in reverse. A device that it knew by name gets the id 0001.
_VENDORS = {"Intel": 0x8086, "NVIDIA": 0x10DE, "Mellanox": 0x15B3, "Matrox": 0x102B, "Micron": 0x1344, "PLDA": 0x1556}
_VENDORS |= {"Broadcom / LSI": 0x1000, "Broadcom Inc": 0x14E4, "PMC-Sierra": 0x11F8}
_CLASSES = {"SATA": 0x0106, "Serial Attached": 0x0107, "Non-Volatile": 0x0108, "Ethernet": 0x0200, "VGA": 0x0300}
_CLASSES |= {"3D": 0x0302, "RAM": 0x0500, "Memory": 0x0580, "Host bridge": 0x0600, "ISA": 0x0601, "PCI bridge": 0x0604}
_CLASSES |= {"Bridge": 0x0680, "Communication": 0x0780, "Generic system": 0x0807, "System": 0x0880, "USB": 0x0C03}
_CLASSES |= {"SMBus": 0x0C05, "Serial bus": 0x0C80, "Performance": 0x1101}


def _look_up(table: dict[str, int], name: str) -> int:
    return next(number for start, number in table.items() if name.startswith(start))


def _record(block: str, path: str) -> str:
    kind, name = block.splitlines()[0].split(" ", 1)[1].split(": ", 1)
    device = re.search(r"Device ([0-9a-f]{4})", name)
    lines = [
        f"P: {path}",
        "E: SUBSYSTEM=pci",
        f"A: vendor={_look_up(_VENDORS, name):#06x}",
        f"A: device=0x{device[1] if device else '0001'}",
        f"A: class={_look_up(_CLASSES, kind):#06x}00",
        *(f"A: numa_node={node}" for node in re.findall(r"NUMA node: (\d+)", block)),
        *(f"A: sriov_totalvfs={count}" for count in re.findall(r"Total VFs: (\d+)", block)),
        *(f"L: driver=../../drivers/{driver}" for driver in re.findall(r"Kernel driver in use: (\S+)", block)),
    ]
    for serial in re.findall(r"Device Serial Number (\S+)", block):
        config = bytes(256) + struct.pack("<IQ", 3, int(serial.replace("-", ""), 16))
        lines.append(f"H: config={config.hex().upper()}")
    return "\n".join(lines) + "\n"


def to_umockdev(listing: str) -> str:
    records = []
    bridges: dict[str, str] = {}
    for block in re.split(r"\n(?=[0-9a-f]{2}:)", listing.strip()):
        bus = block[:2]
        path = f"{bridges.get(bus, f'/devices/pci0000:{bus}')}/0000:{block[:7]}"
        bridges |= dict.fromkeys(re.findall(r"secondary=(\w\w)", block), path)
        records.append(_record(block, path))
    return "\n".join(records)
