"""The devices' states, in Prometheus's text format, for node_exporter's textfile collector."""

from __future__ import annotations

import calendar
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import AccelError
from ..files import write_durably
from .ledger import transaction
from .report import report
from .states import ASSIGNED, CLEAN, DIRTY, QUARANTINED, SCRUBBING

FILE = "acme_accel.prom"
_STATES = (DIRTY, SCRUBBING, CLEAN, ASSIGNED, QUARANTINED, "lost", "unscrubbed")
HELP = {
    "ledger_readable": "Whether the ledger can be read.",
    "state": "1 for the state that the device is in.",
    "open": "Whether the device is offered to tenants.",
    "held": "Whether the device is held for maintenance.",
    "waiting": "Whether something keeps the service from going on with the device.",
    "incident": "Whether something has opened the device past its lock, until an operator clears that.",
    "forgotten": "Whether Placement has lost the allocation of the device's tenant.",
    "progress_ratio": "How far the running step has come, where it can tell.",
    "scrubs_total": "Scrubs that have ended in a certificate.",
    "last_duration_seconds": "How long the last of those took.",
    "last_success_timestamp_seconds": "When it ended.",
}


def _seconds(timestamp: str) -> int:
    return calendar.timegm(time.strptime(timestamp, "%Y-%m-%dT%H:%M:%SZ"))


def _samples(device: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    label = f'address="{device["address"]}"'
    for state in _STATES:
        yield "state", f'{{{label},state="{state}"}}', int(device["state"] == state)
    values: dict[str, float] = {
        name: int(bool(device[name])) for name in ("open", "held", "waiting", "incident", "forgotten")
    }
    if device["progress"] and device["progress"]["percent"] is not None:
        values["progress_ratio"] = device["progress"]["percent"] / 100
    values["scrubs_total"] = 0
    for last in device["certificates"]:
        with transaction(writes=False) as ledger:
            values["scrubs_total"] = ledger.count("certificates", device["address"])
        values["last_success_timestamp_seconds"] = _seconds(last["finished"])
        values["last_duration_seconds"] = _seconds(last["finished"]) - _seconds(last["started"])
    yield from ((name, f"{{{label}}}", value) for name, value in values.items())


def render() -> str:
    samples: list[tuple[str, str, float]] = [("ledger_readable", "", 0)]
    with suppress(AccelError):
        samples = [("ledger_readable", "", 1), *(sample for device in report(1) for sample in _samples(device))]
    lines = []
    for name, summary in HELP.items():
        kind = "counter" if name.endswith("_total") else "gauge"
        lines += [f"# HELP accel_scrub_{name} {summary}", f"# TYPE accel_scrub_{name} {kind}"]
        lines += [f"accel_scrub_{name}{labels} {value}" for each, labels, value in samples if each == name]
    return "\n".join([*lines, ""])


def write(directory: Path) -> None:
    """The collector must never see half a file. Its directory is its own to make."""
    if directory.is_dir():
        write_durably(directory / FILE, render(), survives_power_cut=False)
