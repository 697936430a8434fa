"""What the parts of one simulated machine share: a lock, time, faults and the journal."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.redfish.faults import FAULTS


@dataclass
class Delays:
    """Seconds that each stage takes. Real ones are a hundred times longer."""

    post: float = 0.5
    os_install: float = 1.5
    bmc_boot: float = 0.2
    card_boot: float = 1.0
    rshim: float = 0.3
    transfer: float = 1.0
    card_install: float = 1.0
    stale_progress: float = 0.5
    power_off: float = 0.5


class World:
    def __init__(self, delays: Delays | None = None, log: Path | None = None) -> None:
        self.lock = threading.RLock()
        self.delays = delays or Delays()
        self.journal: list[dict[str, Any]] = []
        self._faults: set[tuple[str, str]] = set()
        self._log = log
        self.started = time.monotonic()

    def set_fault(self, part: str, fault: str, active: bool = True) -> None:
        if fault not in FAULTS:
            raise LabError(f"No fault is called {fault}. There are: {', '.join(FAULTS)}.")
        with self.lock:
            (self._faults.add if active else self._faults.discard)((part, fault))

    def has_fault(self, part: str, fault: str) -> bool:
        assert fault in FAULTS
        return (part, fault) in self._faults

    def record(self, part: str, **what: Any) -> None:
        with self.lock:
            entry = {"time": round(time.monotonic() - self.started, 2), "part": part, **what}
            self.journal.append(entry)
            if self._log:
                with self._log.open("a") as log:
                    print(json.dumps(entry), file=log)

    def events(self) -> list[tuple[str, str]]:
        """What happened to the hardware, in order, as (part, event)."""
        return [(entry["part"], entry["event"]) for entry in self.journal if "event" in entry]

    def writes(self) -> list[dict[str, Any]]:
        """Every request that could change something, other than logging in and out."""
        return [
            e for e in self.journal if e.get("method", "GET") not in ("GET", "HEAD") and "/Sessions" not in e["path"]
        ]


class Sequence:
    """The next step of one part's boot or install. Scheduling another, or a loss of power, cancels it."""

    def __init__(self, world: World) -> None:
        self._lock = world.lock
        self._timer: threading.Timer | None = None

    def after(self, seconds: float, step: Callable[[], None]) -> None:
        def run() -> None:
            with self._lock:
                if self._timer is timer:
                    step()

        self.cancel()
        self._timer = timer = threading.Timer(seconds, run)
        timer.daemon = True
        timer.start()

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
