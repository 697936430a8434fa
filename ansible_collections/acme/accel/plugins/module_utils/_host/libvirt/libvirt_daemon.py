"""Whichever process runs libvirt's QEMU driver: libvirtd or virtqemud, on the host or in a container."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from pathlib import Path

from ... import commands
from ..pci import holders
from ..pci.sysfs import read_text

# The driver's own lock. kolla's container shares /run and process ids with its host.
PID_FILE = Path("/run/libvirt/qemu/driver.pid")


def pid() -> int | None:
    written = read_text(PID_FILE) or ""
    # After a crash the file stays, and its number may be anyone's.
    running = written.isdecimal() and read_text(holders.PROC / written / "comm") in ("libvirtd", "virtqemud")
    return int(written) if running else None


def instance() -> str | None:
    """Differs after each restart. None while it is not running, as when it has gone idle."""
    running = pid()
    with suppress(FileNotFoundError):
        return f"{running}/{PID_FILE.stat().st_mtime_ns}" if running else None
    return None


def definitions_changed_at() -> int | None:
    """When a domain was last defined or undefined, as the daemon sees its files. None while it is not running."""
    running = pid()
    with suppress(OSError):
        return (holders.PROC / str(running) / "root/etc/libvirt/qemu").stat().st_mtime_ns if running else None
    return None


def is_installed() -> bool:
    return commands.exists("virsh") or pid() is not None


def virsh() -> tuple[str, ...]:
    """A host whose libvirt is in a container has no virsh of its own."""
    container = None if commands.exists("virsh") else pid()
    entry = ("nsenter", "--mount", "--root", f"--target={container}") if container else ()
    return (*entry, "virsh", "--quiet", "--connect", "qemu:///system")


def reload() -> None:
    running = pid()
    if running:
        os.kill(running, signal.SIGHUP)
