"""Writing files that must survive a power cut."""

from __future__ import annotations

import os
from pathlib import Path


def write_durably(path: Path, content: str, mode: int = 0o644, survives_power_cut: bool = True) -> None:
    """Afterwards the file is whole, and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    # Made anew, so that a link that someone has left under that name is not followed.
    partial.unlink(missing_ok=True)
    with partial.open("x") as file:
        file.write(content)
        os.fchmod(file.fileno(), mode)
        file.flush()
        if survives_power_cut:
            os.fsync(file.fileno())
    partial.replace(path)
    if survives_power_cut:
        flush(path.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
