"""How far a scrub has come. It is kept out of the ledger, whose every write waits for the disk."""

from __future__ import annotations

import json
import logging
import time
from contextlib import suppress
from typing import Any

from . import host
from .ledger import timestamp

log = logging.getLogger(__name__)
_LOG_INTERVAL = 60


class Progress:
    def __init__(self, address: str, step: str) -> None:
        self._address = address
        self._file = host.runtime_file(f"{address}.progress")
        self._record: dict[str, Any] = {"step": step, "started": timestamp(), "percent": None}
        self._logged_at = time.monotonic()
        log.info("%s: `%s` begins", address, step)
        self._write()

    def advance(self, fraction: float) -> None:
        percent = int(fraction * 100)
        if percent != self._record["percent"]:
            self._record["percent"] = percent
            self._write()
        if time.monotonic() - self._logged_at > _LOG_INTERVAL:
            self._logged_at = time.monotonic()
            log.info("%s: `%s` is at %d%%", self._address, self._record["step"], percent)

    def _write(self) -> None:
        # No scrub should fail because nobody can watch it.
        with suppress(OSError):
            partial = self._file.with_suffix(".partial")
            partial.write_text(json.dumps(self._record))
            partial.replace(self._file)

    def close(self) -> None:
        forget(self._address)


def forget(address: str) -> None:
    (host.RUNTIME / f"{address}.progress").unlink(missing_ok=True)


def read(address: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads((host.RUNTIME / f"{address}.progress").read_text()))
    except FileNotFoundError:
        return None
