"""What a bitstream file says of itself: a GBS for OPAE, or an xclbin for XRT."""

from __future__ import annotations

import hashlib
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from ...errors import AccelError

GBS, XCLBIN = "gbs", "xclbin"
LARGEST = 512 << 20

_GBS_MAGIC = UUID("58656f6e-4650-4741-b747-425376303031").bytes
_GBS_HEADER = struct.Struct("<16xI")
_XCLBIN_MAGIC = b"xclbin2\0"
# From XRT's xclbin.h: the length, mode, uuid and number of sections; then each section's kind, offset and size.
_XCLBIN_HEADER = struct.Struct("<304xQ20xH82x16s16xI4x")
_SECTION = struct.Struct("<I20xQQ")
_FLAT_MODE = 0
_LOGIC_SECTIONS = (0, 19)


@dataclass(frozen=True)
class Bitstream:
    path: str
    content: bytes = field(repr=False)
    format: str
    id: UUID
    """What a card reports once it is loaded. Whoever builds a bitstream chooses it."""
    interface: UUID | None = None
    """Of the shell that a GBS was built for."""

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def _unusable(path: str, why: str) -> AccelError:
    return AccelError(f"{path} {why}", "Put a whole .gbs or .xclbin file there.")


def _gbs(path: str, content: bytes) -> Bitstream:
    end = _GBS_HEADER.size + _GBS_HEADER.unpack_from(content)[0]
    if end >= len(content):
        raise _unusable(path, "is cut short")
    try:
        image = json.loads(content[_GBS_HEADER.size : end].rstrip(b"\0"))["afu-image"]
        ids = image["accelerator-clusters"][0]["accelerator-type-uuid"], image["interface-uuid"]
        return Bitstream(path, content, GBS, UUID(str(ids[0])), UUID(str(ids[1])))
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise _unusable(path, "has no metadata that names its accelerator and its interface") from error


def _xclbin(path: str, content: bytes) -> Bitstream:
    length, mode, uuid, count = _XCLBIN_HEADER.unpack_from(content)
    end = _XCLBIN_HEADER.size + count * _SECTION.size
    if max(length, end) > len(content):
        raise _unusable(path, "is cut short")
    sections = _SECTION.iter_unpack(content[_XCLBIN_HEADER.size : end])
    has_logic = any(kind in _LOGIC_SECTIONS and size for kind, _, size in sections)
    # XRT takes these and reports their uuid, while the logic in the card stays as it was.
    if mode == _FLAT_MODE or not has_logic:
        raise AccelError(f"{path} would not reprogram a card", "Build it for hardware, and for a shell with DFX.")
    return Bitstream(path, content, XCLBIN, UUID(bytes=uuid))


def parse(path: str, content: bytes) -> Bitstream:
    if not content.startswith((_GBS_MAGIC, _XCLBIN_MAGIC)):
        raise _unusable(path, "is neither a GBS nor an xclbin")
    try:
        bitstream = (_gbs if content.startswith(_GBS_MAGIC) else _xclbin)(path, content)
    except struct.error as error:
        raise _unusable(path, "is cut short") from error
    if not bitstream.id.int:
        raise AccelError(f"{path} has an id of zeros, as an empty card does", "Build it with an id of its own.")
    return bitstream


def read(path: str) -> Bitstream:
    """Once and whole, so that the bytes that are checked are the bytes that are loaded."""
    file = Path(path)
    if not file.is_file():
        raise _unusable(path, "is not a file on the host")
    if file.stat().st_size > LARGEST:
        raise _unusable(path, f"is larger than {LARGEST >> 20} MiB")
    return parse(path, file.read_bytes())
