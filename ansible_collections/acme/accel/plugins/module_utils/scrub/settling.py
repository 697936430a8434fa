"""Waits for the service to do what an operator has asked."""

from __future__ import annotations

import time
from typing import Any

from ..errors import AccelError
from ..waiting import wait_for
from .ledger import read_entries
from .lifecycle import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING
from .report import describe

# The service looks every 10 s, so a device that stands still for this long needs a person.
PATIENCE = 120


def awaits_consent(device: dict[str, Any]) -> bool:
    return bool(device["needs_consent"] and device["state"] == DIRTY and not device["held"])


def _is_settled(device: dict[str, Any]) -> bool:
    if device["held"]:
        return not device["open"]
    is_open = device["state"] == CLEAN and device["open"]
    return is_open or device["state"] in (ASSIGNED, QUARANTINED) or awaits_consent(device)


def _problem(device: dict[str, Any]) -> str:
    progress = device["progress"]
    why = f"`{progress['step']}` still runs" if progress else device["waiting"] or device["reason"]
    return f"{device['address']} is {device['state']} and not open: {why.rstrip('.')}"


def await_service(addresses: list[str], timeout: int) -> None:
    """Until each device is open, with its tenant, held and closed, or waiting for consent."""
    devices: list[dict[str, Any]] = []
    moved_at = time.monotonic()

    def is_over() -> bool:
        nonlocal devices, moved_at
        entries = read_entries()
        latest = [describe(entries[address]) for address in addresses]
        if latest != devices or any(device["state"] == SCRUBBING for device in latest):
            devices, moved_at = latest, time.monotonic()
        return all(map(_is_settled, devices)) or time.monotonic() - moved_at > PATIENCE

    wait_for(is_over, timeout)
    problems = [
        _problem(device)
        for device in devices
        if not _is_settled(device) or (device["state"] == QUARANTINED and not device["held"])
    ]
    if problems:
        raise AccelError("; ".join(problems), "See `journalctl -u accel-scrub` on the host.")
