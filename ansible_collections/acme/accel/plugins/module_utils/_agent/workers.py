"""A process for each device, so that they scrub side by side and a crash takes only one."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from .._host.pci.sysfs import card_of
from ..cloud.placement import Placement
from ..errors import AccelError
from . import host, ledger, pacing, progress, schedule
from .keeper import Keeper

TICK = 0.25
RESTART_PAUSE = 5
_ONLOOKER = "the watch over scrubs"

log = logging.getLogger(__name__)


def placement() -> Placement:
    return pacing.connect(host.CREDENTIAL.read_text())


def _revisions(address: str) -> list[int]:
    """Of its card's entries."""
    with suppress(AccelError):
        return [each.revision for other, each in ledger.read_entries().items() if card_of(other) == card_of(address)]
    return []


def _keep(address: str, is_told_to_stop: Callable[[], bool]) -> None:
    keeper = Keeper(address, placement)
    wake, stamp, revisions = host.last_wake(), None, None
    while not is_told_to_stop() and (host.MANAGED / address).exists():
        if wake != (wake := host.last_wake()):
            keeper.schedule.wake()
        has_news = stamp != (stamp := ledger.stamp()) and revisions != (revisions := _revisions(address))
        if has_news or time.monotonic() >= keeper.schedule.next_look:
            keeper.look(routine=True)
        time.sleep(TICK)


def _look_on(_: str, is_told_to_stop: Callable[[], bool]) -> None:
    """A device's own process is busy during a scrub, so this one closes a provider that falls open meanwhile."""
    keepers: dict[str, Keeper] = {}
    while not is_told_to_stop():
        scrubbing = [each for each in host.managed_addresses() if progress.read(each) and host.marked_provider(each)]
        for address in keepers.keys() - scrubbing:
            del keepers[address]
        for address in scrubbing:
            if address not in keepers:
                keepers[address] = Keeper(address, placement, may_scrub=False)
                keepers[address].schedule.next_look = time.monotonic() + schedule.IDLE_INTERVAL
            if time.monotonic() >= keepers[address].schedule.next_look:
                keepers[address].look(routine=True)
        time.sleep(4 * TICK)


def _end_session(leader: int) -> None:
    """What a dead worker's steps had started must not go on beside the next scrub, or after it."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(ProcessLookupError):
            if os.getsid(int(process.name)) == leader:
                os.kill(int(process.name), signal.SIGKILL)


class Workers:
    def __init__(self, after_fork: Callable[[], None]) -> None:
        self._after_fork = after_fork
        self._processes = multiprocessing.get_context("fork")
        # With no lock, which a worker could die holding.
        self._stop = self._processes.RawValue("b", 0)
        self._running: dict[str, BaseProcess] = {}
        self._started_at: dict[str, float] = {}

    def _work(self, name: str) -> None:
        self._after_fork()
        os.setsid()
        (_look_on if name == _ONLOOKER else _keep)(name, lambda: bool(self._stop.value))

    def tend(self) -> None:
        for name, worker in list(self._running.items()):
            if worker.pid and not worker.is_alive():
                if worker.exitcode:
                    log.error("%s: its worker ended with status %s", name, worker.exitcode)
                _end_session(worker.pid)
                del self._running[name]
        for name in [] if self._stop.value else {*host.managed_addresses(), _ONLOOKER} - self._running.keys():
            if time.monotonic() - self._started_at.get(name, -RESTART_PAUSE) >= RESTART_PAUSE:
                progress.forget(name)
                worker = self._processes.Process(target=self._work, args=(name,), name=name, daemon=True)
                worker.start()
                self._running[name], self._started_at[name] = worker, time.monotonic()

    def have_ended(self) -> bool:
        """Asks them to, unless one is scrubbing."""
        if not any(map(progress.read, self._running)):
            self._stop.value = 1
        return not self._running
