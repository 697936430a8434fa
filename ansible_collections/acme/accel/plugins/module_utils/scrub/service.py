"""The scrub service: a process for each device, so that they scrub side by side and a crash takes only one."""

from __future__ import annotations

import functools
import json
import logging
import multiprocessing
import time
from multiprocessing.process import BaseProcess

from ..cloud.connection import connect
from ..cloud.placement import Placement
from ..errors import AccelError
from . import host
from .keeper import Keeper

TICK = 0.5
# Nova drops an allocation some time after libvirt's release, so a wake starts a spell of frequent looks.
EAGER_SPELL, EAGER_INTERVAL, IDLE_INTERVAL = 60, 2, 10
RESTART_PAUSE = 5

log = logging.getLogger(__name__)


@functools.cache
def _placement() -> Placement:
    settings = json.loads(host.CREDENTIAL.read_text())
    if settings["ca"]:
        authority = host.runtime_file(f"ca-{multiprocessing.current_process().name}.pem")
        authority.write_text(settings["ca"])
        settings["verify"] = str(authority)
    try:
        return connect(settings)
    except ModuleNotFoundError as error:
        raise AccelError(f"Python cannot import {error.name}", "Install python3-keystoneauth1.") from error


def _installation() -> list[int | None]:
    paths = (host.PROGRAM, host.HOOK, host.UNIT, host.CREDENTIAL)
    return [path.stat().st_ctime_ns if path.exists() else None for path in paths]


def _keep(address: str, installed: list[int | None]) -> None:
    keeper = Keeper(address, _placement)
    wake, woken_at, looked_at = None, 0.0, 0.0
    while _installation() == installed:
        now, latest = time.monotonic(), host.last_wake()
        interval = EAGER_INTERVAL if now - woken_at < EAGER_SPELL else IDLE_INTERVAL
        if latest != wake:
            wake, woken_at, interval = latest, now, 0
        if now - looked_at >= interval:
            keeper.look()
            looked_at = time.monotonic()
        time.sleep(TICK)


def serve() -> None:
    """Return when the installed files change, for systemd to start the new ones.

    A handler would do that too, but is lost when a playbook is killed, and would cut a scrub short.
    """
    processes = multiprocessing.get_context("fork")
    installed = _installation()
    workers: dict[str, tuple[BaseProcess, float]] = {}
    while _installation() == installed:
        for address in host.managed_addresses():
            worker, started = workers.get(address, (None, 0.0))
            if worker is None or (not worker.is_alive() and time.monotonic() - started > RESTART_PAUSE):
                worker = processes.Process(target=_keep, args=(address, installed), name=address, daemon=True)
                worker.start()
                workers[address] = worker, time.monotonic()
        time.sleep(TICK)
    log.info("restarting, once every scrub has ended, because the installation has changed")
    for worker, _ in workers.values():
        worker.join()
