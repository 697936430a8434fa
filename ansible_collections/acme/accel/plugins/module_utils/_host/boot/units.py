"""systemd units that run at boot."""

from __future__ import annotations

from pathlib import Path

from ...files import write_durably
from ..pci.sysfs import read_text

UNITS = Path("/etc/systemd/system")


def _link(name: str, text: str) -> Path:
    return UNITS / f"{text.rpartition('WantedBy=')[2].strip()}.wants" / name


def is_installed(name: str, text: str) -> bool:
    return read_text(UNITS / name) == text.strip() and _link(name, text).exists()


def install(name: str, text: str) -> None:
    write_durably(UNITS / name, text)
    link = _link(name, text)
    link.parent.mkdir(exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(UNITS / name)


def remove(name: str) -> None:
    for path in (*UNITS.glob(f"*.wants/{name}"), UNITS / name):
        path.unlink(missing_ok=True)
