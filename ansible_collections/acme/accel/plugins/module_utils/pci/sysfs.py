"""One PCI function, read from sysfs with the standard library alone, because the libvirt hook uses it."""

from __future__ import annotations

import struct
from pathlib import Path

SYS = Path("/sys")
VFIO_DRIVER = "vfio-pci"

_EXTENDED_CAPABILITIES = 0x100
_SERIAL_CAPABILITY = 3
_PREFETCHABLE_MEMORY = 0x2200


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

    def _hex(self, name: str) -> str:
        return (self.attribute(name) or "").removeprefix("0x")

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
        return self._link("physfn") is not None

    @property
    def driver(self) -> str | None:
        return self._link("driver")

    @property
    def on_vfio(self) -> bool:
        """vfio-pci itself, or a vendor's variant of it."""
        return (self.driver or "").replace("_", "-").endswith(VFIO_DRIVER)

    @property
    def iommu_group(self) -> int | None:
        name = self._link("iommu_group")
        return int(name) if name else None

    @property
    def serial(self) -> str | None:
        """The PCIe Device Serial Number, as lspci prints it. Only root can read that far."""
        try:
            with (self.path / "config").open("rb", buffering=0) as config:
                offset, seen = _EXTENDED_CAPABILITIES, set()
                while offset >= _EXTENDED_CAPABILITIES and offset not in seen:
                    seen.add(offset)
                    config.seek(offset)
                    (header,) = struct.unpack("<I", config.read(4))
                    if header & 0xFFFF == _SERIAL_CAPABILITY:
                        return config.read(8)[::-1].hex("-")
                    offset = header >> 20 & 0xFFC
        except (OSError, struct.error):
            pass
        return None

    @property
    def identity(self) -> str:
        """As much as tells this card from another in the same slot."""
        return " ".join(filter(None, [f"{self.vendor_id}:{self.device_id}", self.serial]))

    def memory_bars(self) -> list[int]:
        """Prefetchable BARs hold memory. The others hold registers, which a write would disturb."""
        rows = [line.split() for line in (self.attribute("resource") or "").splitlines()[:6]]
        return [n for n, row in enumerate(rows) if int(row[2], 16) & _PREFETCHABLE_MEMORY == _PREFETCHABLE_MEMORY]

    def group_members(self) -> list[Function]:
        """Everything that the IOMMU cannot tell from this function, itself included, and bridges left out."""
        names = sorted(path.name for path in (self.path / "iommu_group/devices").glob("*")) or [self.address]
        return [member for member in map(Function, names) if member.address == self.address or not member.is_bridge]
