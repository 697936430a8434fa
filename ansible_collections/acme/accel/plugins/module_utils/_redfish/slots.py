"""A cap on the installs in flight, among one user's runs on one machine. A slot is a lock: it dies with its holder."""

from __future__ import annotations

import fcntl
import math
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from .. import progress
from ..errors import AccelError
from ..waiting import wait_for


class Slots(ExitStack):
    def __init__(self, cap: int | None) -> None:
        super().__init__()
        if cap is not None and cap < 1:
            raise AccelError("max_installs is not above zero", "Correct it, or leave it out.")
        self._cap = cap
        self._held: set[int] = set()

    def take(self, wanted: int, subject: str) -> int:
        """Wait until as many as the cap allows of `wanted` are held, and return how many that is."""
        if self._cap is None:
            return wanted
        count = min(wanted, self._cap)
        if len(self._held) < count:
            # One at a time, or two that each have half of what they need would wait for ever.
            with (lock_directory("installs") / "queue").open("a") as queue:
                if not (try_lock(queue) and self._gather(count)):
                    progress.report(subject, f"waiting, because at most {self._cap} may install at once")
                    fcntl.flock(queue, fcntl.LOCK_EX)
                    wait_for(lambda: self._gather(count), math.inf, longest_pause=1)
        return count

    def _gather(self, count: int) -> bool:
        for number in range(self._cap or 0):
            if len(self._held) >= count:
                break
            if number not in self._held:
                with ExitStack() as attempt:
                    if try_lock(attempt.enter_context((lock_directory("installs") / str(number)).open("a"))):
                        self.push(attempt.pop_all())
                        self._held.add(number)
        return len(self._held) >= count


def lock_directory(name: str) -> Path:
    directory = Path(os.environ.get("ANSIBLE_HOME", "~/.ansible")).expanduser() / "acme.accel" / name
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def try_lock(file: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
