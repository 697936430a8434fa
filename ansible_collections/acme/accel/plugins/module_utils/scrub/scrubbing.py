"""One scrub of one device, from the reset to the certificate."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import AccelError
from ..pci.vfio import Device
from . import firmware
from .ledger import timestamp
from .lifecycle import Entry
from .methods import METHODS

CERTIFICATE_FORMAT = 1
STEP_TIME_LIMIT = 3600.0


@contextmanager
def _time_limit(step: str) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise AccelError(f"`{step}` did not end in {STEP_TIME_LIMIT:g} s", "Have the card checked.")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, STEP_TIME_LIMIT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _require_alive(device: Device, after: str) -> None:
    if not device.is_alive():
        raise AccelError(f"it has left the bus after {after}", "Restart the host.")


def _check_firmware(entry: Entry, device: Device) -> dict[str, Any]:
    if not entry.check_firmware:
        return {"result": "unchecked", "evidence": {}}
    if not entry.baseline:
        raise AccelError(
            "it has no firmware baseline, because a tenant had it at enrolment",
            "Check its firmware, then rebaseline it.",
        )
    evidence = firmware.read_evidence(device)
    if evidence != entry.baseline:
        raise AccelError(
            f"its firmware has changed from {entry.baseline} to {evidence or 'none that can be read'}",
            "Restore the firmware and scrub it again, or rebaseline it if the change was yours.",
        )
    return {"result": "matched", "evidence": evidence}


def scrub(entry: Entry, device: Device) -> dict[str, Any]:
    """Return the certificate, or raise."""
    started = timestamp()
    if device.function.identity != entry.identity:
        raise AccelError(
            f"it is {device.function.identity}, not the {entry.identity} that was enrolled", "Rebaseline it."
        )
    # First, so that nothing that the tenant left running writes behind the scrub.
    device.reset()
    _require_alive(device, "its reset")
    steps = []
    for step in entry.steps:
        begun = time.monotonic()
        with _time_limit(step):
            outcome = METHODS[step].run(device)
        _require_alive(device, f"`{step}`")
        steps.append({"method": step, **outcome, "seconds": round(time.monotonic() - begun, 1)})
    return {
        "format": CERTIFICATE_FORMAT,
        "address": entry.address,
        "identity": entry.identity,
        "last_tenant": entry.tenant,
        "started": started,
        "firmware": _check_firmware(entry, device),
        "steps": steps,
        "finished": timestamp(),
    }
