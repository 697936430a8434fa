"""Evidence of which firmware a device has. It shows drift; firmware that lies can pass."""

from __future__ import annotations

import hashlib

from ..pci.vfio import Device

_ROM_SIGNATURE = b"\x55\xaa"
_LAST_IMAGE = 0x80


def rom_images(rom: bytes) -> bytes:
    """The images without VFIO's padding, so that the hash is that of sysfs's `rom`, on any kernel."""
    end = 0
    while rom[end : end + 2] == _ROM_SIGNATURE:
        header = end + int.from_bytes(rom[end + 0x18 : end + 0x1A], "little")
        data = rom[header : header + 0x16]
        length = int.from_bytes(data[0x10:0x12], "little") * 512
        if len(data) < 0x16 or data[:4] != b"PCIR" or not length:
            # With no length to trust, leave nothing out.
            return rom
        end += length
        if data[0x15] & _LAST_IMAGE:
            break
    return rom[:end]


def read_evidence(device: Device) -> dict[str, str]:
    images = rom_images(device.read_rom())
    return {"rom_sha256": hashlib.sha256(images).hexdigest()} if images else {}
