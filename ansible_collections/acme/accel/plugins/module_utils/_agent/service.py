"""The scrub service. Its first process is the gate, and leaves to its workers all that can take long."""

from __future__ import annotations

import logging
import time
from contextlib import suppress
from pathlib import Path

from .. import commands
from .._host.libvirt import libvirt_daemon
from ..errors import AccelError
from . import host, journal, metrics, unpacking, workers
from .gate.server import Gate
from .gate.systemd import Systemd

JOURNAL_INTERVAL, METRICS_INTERVAL = 1, 15

log = logging.getLogger(__name__)


def _installed() -> list[int | None]:
    return [path.stat().st_ctime_ns if path.exists() else None for path in (host.PROGRAM, host.UNIT)]


def _reload_stale_unit() -> bool:
    """Whether systemd had an older unit than the file's. It can restart the service before the playbook reloads."""
    with suppress(AccelError):
        if commands.output("systemctl", "show", "--value", "-pNeedDaemonReload", host.UNIT.name).strip() == "yes":
            commands.output("systemctl", "daemon-reload")
            return True
    return False


class _Chores:
    def __init__(self, metrics_directory: Path | None) -> None:
        self._metrics_directory = metrics_directory
        self._follower = journal.Follower()
        self._logged_at = self._measured_at = -float(METRICS_INTERVAL)
        self._definitions: int | None = None

    def do(self) -> None:
        # Undefining a stopped domain fires no hook.
        definitions = libvirt_daemon.definitions_changed_at()
        if definitions not in (None, self._definitions):
            self._definitions = definitions
            host.wake_service()
        now, has_news = time.monotonic(), False
        if now - self._logged_at >= JOURNAL_INTERVAL:
            self._logged_at = now
            # The workers say what is wrong with the ledger.
            with suppress(AccelError):
                has_news = self._follower.log_new_events()
        if self._metrics_directory and (has_news or now - self._measured_at >= METRICS_INTERVAL):
            self._measured_at = now
            try:
                metrics.write(self._metrics_directory)
            except OSError as error:
                log.warning("metrics cannot be written: %s", error)


def serve(metrics_directory: Path | None) -> None:
    """Return once the installed files have changed and no scrub runs, for systemd to start the new ones.

    A handler would do that too, but is lost when a playbook is killed, and would cut a scrub short.
    """
    journal.set_up()
    installed, systemd = _installed(), Systemd()
    # An earlier release's hook could neither lift a lock nor read what this one writes.
    if not unpacking.is_current():
        log.warning("waiting for acme.accel.protect to give the hook this release")
        systemd.ready()
        while not unpacking.is_current() and _installed() == installed:
            time.sleep(workers.TICK)
        return
    gate = Gate(systemd)
    gate.settle()
    # libvirt starts only after this.
    systemd.ready()
    if _reload_stale_unit():
        return
    # Once here, so that the workers share keystoneauth instead of each loading it. They report any failure.
    with suppress(Exception):
        workers.placement()
    crew, chores = workers.Workers(after_fork=gate.leave), _Chores(metrics_directory)
    while _installed() == installed or not crew.have_ended():
        gate.settle()
        crew.tend()
        chores.do()
        gate.serve(workers.TICK)
    log.info("restarting, because the installation has changed")
    _reload_stale_unit()
