"""Where things are on a host. The protect role installs to the same paths."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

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


def operator() -> str:
    """Who runs this, even through sudo."""
    import getpass

    return os.environ.get("SUDO_USER") or getpass.getuser()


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


def runtime_copy(name: str, content: str) -> Path:
    """Whole at every moment, whichever process writes it."""
    partial = runtime_file(f".{name}.{os.getpid()}")
    partial.write_text(content)
    return partial.replace(runtime_file(name))


def _runtime_text(name: str) -> str | None:
    try:
        return (RUNTIME / name).read_text()
    except FileNotFoundError:
        return None


def leave_mark(address: str, mark: str) -> None:
    """It stays from when the service sees something until the ledger says so."""
    runtime_copy(f"{address}.used", mark)


def read_mark(address: str) -> str | None:
    return _runtime_text(f"{address}.used")


def clear_mark(address: str) -> None:
    (RUNTIME / f"{address}.used").unlink(missing_ok=True)


def wake_service() -> None:
    runtime_copy("wake", os.urandom(8).hex())


def last_wake() -> str | None:
    return _runtime_text("wake")


def pass_on_request() -> None:
    """An operator has asked for something, so the service tries at once what it had put off."""
    runtime_copy("request", os.urandom(8).hex())
    wake_service()


def last_request() -> str | None:
    return _runtime_text("request")


@contextmanager
def locked(name: str) -> Iterator[None]:
    with runtime_file(f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def shared_note(name: str, subject: str) -> Iterator[dict[str, Any]]:
    """What the service's processes know together, for one at a time. It starts empty for each new subject."""
    with locked(name):
        written = _runtime_text(name)
        about, note = json.loads(written) if written else (subject, {})
        note = note if about == subject else {}
        yield note
        if json.dumps([subject, note]) != written:
            runtime_copy(name, json.dumps([subject, note]))


def working_on(address: str) -> AbstractContextManager[None]:
    """Held by whichever of our processes opens or moves the device, so that none is taken for a tenant."""
    return locked(address)


@contextmanager
def keeping_work_off(address: str) -> Iterator[bool]:
    """Whether such work is under way. If not, none begins meanwhile. It creates nothing, for check mode's sake."""
    with ExitStack() as stack:
        at_work = False
        try:
            fcntl.flock(stack.enter_context((RUNTIME / f"{address}.lock").open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            pass
        except BlockingIOError:
            at_work = True
        yield at_work


def is_at_work(address: str) -> bool:
    with keeping_work_off(address) as at_work:
        return at_work
