"""Waits for the service to do what an operator has asked."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ..errors import AccelError
from ..waiting import wait_for
from .ledger import read_entries
from .report import describe
from .states import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING

# The service looks every 10 s, so a device that stands still for this long needs a person.
PATIENCE = 120
Device = dict[str, Any]


def awaits_consent(device: Device) -> bool:
    return bool(device["needs_consent"] and device["state"] == DIRTY and not device["held"])


def _is_settled(device: Device) -> bool:
    if device["held"]:
        # The hook honours a hold even while Placement cannot be told.
        return not device["open"] or bool(device["waiting"])
    is_open = device["state"] == CLEAN and device["open"]
    return is_open or device["state"] in (ASSIGNED, QUARANTINED) or awaits_consent(device) or device["unproven"]


def _problem(device: Device, wanted: str) -> str:
    progress = device["progress"]
    why = f"`{progress['step']}` still runs" if progress else device["waiting"] or device["reason"]
    return f"{device['address']} is {device['state']} and not {wanted}: {why.rstrip('.')}"


def _await(addresses: list[str], is_settled: Callable[[Device], bool], timeout: int) -> list[Device]:
    devices: list[Device] = []
    moved_at = time.monotonic()

    def is_over() -> bool:
        nonlocal devices, moved_at
        entries = read_entries()
        latest = [describe(entries[address], entries) for address in addresses]
        if latest != devices or any(device["state"] == SCRUBBING for device in latest):
            devices, moved_at = latest, time.monotonic()
        return all(map(is_settled, devices)) or time.monotonic() - moved_at > PATIENCE

    wait_for(is_over, timeout)
    return devices


def _fail_for(devices: list[Device], wanted: str) -> None:
    if devices:
        problems = "; ".join(_problem(device, wanted) for device in devices)
        raise AccelError(problems, "See `journalctl -u accel-scrub` on the host.")


def await_service(addresses: list[str], timeout: int) -> None:
    """Until each device is open, with its tenant, held and closed, or waiting for consent."""
    devices = _await(addresses, _is_settled, timeout)
    _fail_for(
        [
            device
            for device in devices
            if not _is_settled(device)
            or ((device["state"] == QUARANTINED or device["unproven"]) and not device["held"])
        ],
        "open",
    )


def await_clean(addresses: list[str], timeout: int) -> None:
    devices = _await(addresses, lambda device: device["state"] in (CLEAN, QUARANTINED), timeout)
    _fail_for([device for device in devices if device["state"] != CLEAN], "scrubbed")
