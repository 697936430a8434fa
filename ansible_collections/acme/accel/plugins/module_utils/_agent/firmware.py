"""Evidence of which firmware a device has. It shows drift; firmware that lies can pass."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from .._host.pci.vfio import Device
from ..errors import AccelError

_ROM_SIGNATURE = b"\x55\xaa"
_LAST_IMAGE = 0x80
# The evidence that names a release, for an operator to expect.
VERSION_KEYS = ("vbios", "nvme_firmware", "fpga_firmware", "version", "rom_sha256")


class FirmwareError(AccelError):
    """The device's firmware is not what it should be."""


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


def read_rom(device: Device) -> dict[str, str]:
    images = rom_images(device.read_rom())
    return {"rom_sha256": hashlib.sha256(images).hexdigest()} if images else {}


def changes(baseline: dict[str, str], evidence: dict[str, str]) -> str:
    return "; ".join(
        f"{key} was {baseline.get(key, 'absent')}, and is {evidence.get(key, 'none that can be read')}"
        for key in sorted(baseline.keys() | evidence.keys())
        if baseline.get(key) != evidence.get(key)
    )


def _versions(evidence: dict[str, str]) -> dict[str, str]:
    """Where nothing names a release, any evidence stands for one."""
    return {key: evidence[key] for key in VERSION_KEYS if key in evidence} or evidence


def version_of(evidence: dict[str, str]) -> str | None:
    return next(iter(_versions(evidence).values()), None)


def has_version(evidence: dict[str, str], expected: Sequence[str]) -> bool:
    found = {version.lower() for version in _versions(evidence).values()}
    return not expected or any(version.lower() in found for version in expected)


def require_version(evidence: dict[str, str], expected: Sequence[str], next_step: str) -> None:
    if not has_version(evidence, expected):
        found = ", ".join(f"{key} {value}" for key, value in _versions(evidence).items()) or "no version on record"
        raise FirmwareError(f"it has {found}, not the expected {' or '.join(expected)}", next_step)
