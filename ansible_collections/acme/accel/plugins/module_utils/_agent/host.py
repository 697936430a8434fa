"""Where things are on a host. The protect role installs to the same paths."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ..files import write_durably

PROGRAM = Path("/usr/local/sbin/accel-scrub")
# A link to the program, unpacked. Its directory can be a container's volume, which a file that is replaced cannot.
HOOK_CODE = Path("/usr/local/lib/acme-accel/current")
HOOK = Path("/etc/libvirt/hooks/qemu.d/acme-accel")
UNIT = Path("/etc/systemd/system/accel-scrub.service")
CREDENTIAL = Path("/etc/acme-accel/placement.json")
# One file for each device, apart from the ledger: a damaged ledger then refuses these devices, and no others.
MANAGED = Path("/etc/acme-accel/managed")
# Devices whose parts go to tenants with no scrub of ours, so that reports can say so.
UNSCRUBBED = Path("/etc/acme-accel/unscrubbed")
LEDGER = Path("/var/lib/acme-accel/ledger.db")
RUNTIME = Path("/run/acme-accel")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def boot_id() -> str:
    return BOOT_ID.read_text().strip()


def managed_addresses() -> set[str]:
    try:
        return {path.name for path in MANAGED.iterdir() if not path.name.startswith(".")}
    except FileNotFoundError:
        return set()


def mark_managed(address: str, provider: str | None) -> None:
    """With its provider's name, so that the service can close that even without the ledger."""
    write_durably(MANAGED / address, provider or "")


def marked_provider(address: str) -> str | None:
    return (MANAGED / address).read_text().strip() or None


def runtime_file(name: str) -> Path:
    RUNTIME.mkdir(mode=0o700, exist_ok=True)
    return RUNTIME / name


def usage_mark(address: str) -> Path:
    """There from when the service sees that something has opened the device, until the ledger says so."""
    return runtime_file(f"{address}.used")


def wake_service() -> None:
    runtime_file("wake").write_bytes(os.urandom(8))


def last_wake() -> bytes:
    wake = runtime_file("wake")
    return wake.read_bytes() if wake.exists() else b""


@contextmanager
def locked(name: str) -> Iterator[None]:
    with runtime_file(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def device_lock(address: str) -> AbstractContextManager[None]:
    """Held by whichever of our processes may open the device, so that none is taken for a tenant."""
    return locked(address)


def survey_lock(address: str) -> AbstractContextManager[None]:
    """Held while a device that may be clean is surveyed, so that the hook does not hand it over meanwhile."""
    return locked(f"{address}.survey")


def is_being_surveyed(address: str) -> bool:
    try:
        with (RUNTIME / f"{address}.survey.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
