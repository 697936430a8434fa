"""One PCI function, read from sysfs with the standard library alone, because the libvirt hook uses it."""

from __future__ import annotations

import re
from pathlib import Path

SYS = Path("/sys")

_EXTENDED_CAPABILITIES = 0x100
_SERIAL_CAPABILITY = 3
_PREFETCHABLE_MEMORY = 0x2200


def format_address(domain: int, bus: int, slot: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{slot:02x}.{function:x}"


def card_of(address: str) -> str:
    """The part of an address that all functions of one card share."""
    return address.rpartition(".")[0]


def read_text(path: Path) -> str | None:
    """Nearly every attribute is optional, and some exist but cannot be read."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None


class Function:
    def __init__(self, address: str) -> None:
        self.address = address
        self.path = SYS / "bus/pci/devices" / address

    def exists(self) -> bool:
        return self.path.exists()

    def attribute(self, name: str) -> str | None:
        return read_text(self.path / name)

    def number(self, name: str) -> int | None:
        value = self.attribute(name) or ""
        return int(value) if value.isdecimal() else None

    def _hex(self, name: str) -> str:
        return (self.attribute(name) or "").lower().removeprefix("0x")

    def _link(self, name: str) -> str | None:
        link = self.path / name
        return link.readlink().name if link.is_symlink() else None

    @property
    def vendor_id(self) -> str:
        return self._hex("vendor")

    @property
    def device_id(self) -> str:
        return self._hex("device")

    @property
    def pci_class(self) -> str:
        return self._hex("class")[:4]

    @property
    def is_bridge(self) -> bool:
        return self.pci_class == "0604"

    @property
    def is_vf(self) -> bool:
        return self.parent is not None

    @property
    def driver(self) -> str | None:
        return self._link("driver")

    @property
    def driver_module(self) -> str | None:
        return self._link("driver/module")

    @property
    def parent(self) -> str | None:
        """The address of a virtual function's physical one."""
        return self._link("physfn")

    def virtual_functions(self) -> list[Function]:
        links = sorted(self.path.glob("virtfn*"), key=lambda path: int(path.name.removeprefix("virtfn")))
        return [Function(link.readlink().name) for link in links]

    @property
    def on_vfio(self) -> bool:
        """vfio-pci itself, or a vendor's variant of it."""
        return "vfio" in (self.driver or "")

    @property
    def iommu_group(self) -> int | None:
        name = self._link("iommu_group")
        return int(name) if name and name.isdecimal() else None

    def _config(self, offset: int, length: int) -> bytes:
        """Short where the device, or the reader's rights, do not reach that far."""
        try:
            with (self.path / "config").open("rb", buffering=0) as config:
                config.seek(offset)
                return config.read(length)
        except OSError:
            return b""

    @property
    def responds(self) -> bool:
        """A device that has dropped off the bus may still be listed, and reads as all ones."""
        return self.exists() and self._config(0, 2) != b"\xff\xff"

    @property
    def serial_offset(self) -> int | None:
        offset, seen = _EXTENDED_CAPABILITIES, set()
        while offset >= _EXTENDED_CAPABILITIES and offset not in seen:
            seen.add(offset)
            header = int.from_bytes(self._config(offset, 4), "little")
            if header & 0xFFFF == _SERIAL_CAPABILITY:
                return offset + 4
            offset = header >> 20 & 0xFFC
        return None

    @property
    def serial(self) -> str | None:
        """The PCIe Device Serial Number, as lspci prints it. Only root can read that far."""
        offset = self.serial_offset
        return (self._config(offset, 8)[::-1].hex("-") or None) if offset else None

    @property
    def identity(self) -> str:
        """As much as tells this card from another in the same slot."""
        return " ".join(filter(None, [f"{self.vendor_id}:{self.device_id}", self.serial]))

    def bars(self) -> list[tuple[int, ...]]:
        """Each one's start, end and flags."""
        rows = re.findall(r"(?m)^(0x[0-9a-f]+) (0x[0-9a-f]+) (0x[0-9a-f]+)$", self.attribute("resource") or "")
        return [tuple(int(value, 16) for value in row) for row in rows[:6]]

    def memory_bars(self) -> list[int]:
        """Prefetchable BARs hold memory. The others hold registers, which a write would disturb."""
        return [
            n for n, (_, _, flags) in enumerate(self.bars()) if flags & _PREFETCHABLE_MEMORY == _PREFETCHABLE_MEMORY
        ]

    def card_functions(self) -> list[Function]:
        """Itself included. Virtual functions are numbered on, past their card's own."""
        functions = (Function(f"{card_of(self.address)}.{number}") for number in range(8))
        return [each for each in functions if each.address == self.address or (each.exists() and not each.is_vf)]

    def group_members(self) -> list[Function]:
        """Everything that the IOMMU cannot tell from this function, itself included, and bridges left out."""
        names = sorted(path.name for path in (self.path / "iommu_group/devices").glob("*")) or [self.address]
        return [member for member in map(Function, names) if member.address == self.address or not member.is_bridge]


def all_functions() -> list[Function]:
    return [Function(path.name) for path in sorted((SYS / "bus/pci/devices").glob("*"))]


def system_uuid() -> str | None:
    found = read_text(SYS / "class/dmi/id/product_uuid") or ""
    return found.lower() if re.fullmatch(r"[0-9A-Fa-f-]{36}", found) else None
