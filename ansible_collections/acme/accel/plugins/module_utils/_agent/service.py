"""The scrub service: a process for each device, so that they scrub side by side and a crash takes only one."""

from __future__ import annotations

import functools
import json
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

from .. import commands
from ..cloud.connection import connect
from ..cloud.placement import Placement
from ..errors import AccelError
from . import host, journal, metrics, progress
from .keeper import Keeper

TICK = 0.25
# Nova undefines a domain some time after libvirt's release, so after a wake a device that waits gets frequent looks.
EAGER_SPELL, EAGER_INTERVAL, IDLE_INTERVAL = 60, 2, 10
RESTART_PAUSE = 5
JOURNAL_INTERVAL, METRICS_INTERVAL = 1, 15

log = logging.getLogger(__name__)


def _changed_at(path: Path) -> int | None:
    return path.stat().st_ctime_ns if path.exists() else None


@functools.lru_cache(maxsize=1)
def _connect(credential: str) -> Placement:
    settings = json.loads(credential)
    if settings["ca"]:
        authority = host.runtime_file(f"ca-{multiprocessing.current_process().name}.pem")
        authority.write_text(settings["ca"])
        settings["verify"] = str(authority)
    try:
        return connect(settings)
    except ModuleNotFoundError as error:
        raise AccelError(f"Python cannot import {error.name}", "Install python3-keystoneauth1.") from error


def _keep(address: str, is_told_to_stop: Callable[[], bool]) -> None:
    os.setsid()
    keeper = Keeper(address, lambda: _connect(host.CREDENTIAL.read_text()))
    wake, woken_at, looked_at = None, 0.0, 0.0
    while not is_told_to_stop() and (host.MANAGED / address).exists():
        now, latest = time.monotonic(), host.last_wake()
        interval = EAGER_INTERVAL if keeper.is_waiting and now - woken_at < EAGER_SPELL else IDLE_INTERVAL
        if latest != wake:
            wake, woken_at, interval = latest, now, 0
        if keeper.glance() or now - looked_at >= interval:
            keeper.look()
            looked_at = time.monotonic()
        time.sleep(TICK)


def _end_session(leader: int) -> None:
    """What a dead worker's steps had started must not go on beside the next scrub, or after it."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(ProcessLookupError):
            if os.getsid(int(process.name)) == leader:
                os.kill(int(process.name), signal.SIGKILL)


class _Workers:
    def __init__(self) -> None:
        self._processes = multiprocessing.get_context("fork")
        # With no lock, which a worker could die holding.
        self._stop = self._processes.RawValue("b", 0)
        self._running: dict[str, BaseProcess] = {}
        self._started_at: dict[str, float] = {}

    def tend(self) -> None:
        for address, worker in list(self._running.items()):
            if worker.pid and not worker.is_alive():
                if worker.exitcode:
                    log.error("%s: its worker ended with status %s", address, worker.exitcode)
                _end_session(worker.pid)
                del self._running[address]
        for address in host.managed_addresses() - self._running.keys():
            if time.monotonic() - self._started_at.get(address, -RESTART_PAUSE) >= RESTART_PAUSE:
                progress.forget(address)
                arguments = (address, lambda: bool(self._stop.value))
                worker = self._processes.Process(target=_keep, args=arguments, name=address, daemon=True)
                worker.start()
                self._running[address], self._started_at[address] = worker, time.monotonic()

    def are_scrubbing(self) -> bool:
        return any(map(progress.read, self._running))

    def stop(self) -> None:
        self._stop.value = 1
        for worker in self._running.values():
            worker.join()


def _reload_stale_unit() -> bool:
    """Whether systemd had an older unit than the file's. It can restart the service before the playbook reloads."""
    with suppress(AccelError):
        if commands.output("systemctl", "show", "--value", "-pNeedDaemonReload", host.UNIT.name).strip() == "yes":
            commands.output("systemctl", "daemon-reload")
            return True
    return False


def serve(metrics_directory: Path | None) -> None:
    """Return once the installed files have changed and no scrub runs, for systemd to start the new ones.

    A handler would do that too, but is lost when a playbook is killed, and would cut a scrub short.
    """
    journal.set_up()
    installed = {path: _changed_at(path) for path in (host.PROGRAM, host.UNIT)}
    if _reload_stale_unit():
        return
    # Once here, so that the workers share keystoneauth instead of each loading it. They report any failure.
    with suppress(Exception):
        _connect(host.CREDENTIAL.read_text())
    workers, follower = _Workers(), journal.Follower()
    logged_at = measured_at = -float(METRICS_INTERVAL)
    while all(_changed_at(path) == then for path, then in installed.items()) or workers.are_scrubbing():
        workers.tend()
        now, has_news = time.monotonic(), False
        if now - logged_at >= JOURNAL_INTERVAL:
            logged_at = now
            # The workers say what is wrong with the ledger.
            with suppress(AccelError):
                has_news = follower.log_new_events()
        if metrics_directory and (has_news or now - measured_at >= METRICS_INTERVAL):
            measured_at = now
            try:
                metrics.write(metrics_directory)
            except OSError as error:
                log.warning("metrics cannot be written: %s", error)
        time.sleep(TICK)
    log.info("restarting, because the installation has changed")
    workers.stop()
    _reload_stale_unit()
