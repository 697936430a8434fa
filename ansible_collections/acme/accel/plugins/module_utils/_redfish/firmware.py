"""Brings one component of a BMC's firmware inventory to a version."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import progress
from ..consent import INTERRUPT, Consent
from ..errors import AccelError
from .components import choose_component
from .documents import Document, RefusedError, UnreachableError, link, string
from .makes import recognise
from .own_tasks import OwnTasks
from .stage import Stage
from .systems import find_server, is_dpu, servers_among
from .tasks import Task, task_of, transfer_stage
from .update_request import prepare
from .watch import Watch

if TYPE_CHECKING:
    from .session import Session

# How long the inventory may lag behind a finished task.
SETTLE_TIME = 120
# How long a task may take to be listed, or be queued although it needs no restart.
QUEUE_TIME = 30


@dataclass(frozen=True)
class WantedFirmware:
    component: str
    version: str
    source: str | Path
    """A URL, or a file."""
    serial: str | None
    send_target: bool
    held: bool
    boot_timeout: int
    install_timeout: int


@dataclass(frozen=True)
class Reading:
    version: str | None
    own: list[Task]
    others: list[Task]

    @property
    def active(self) -> Task | None:
        return next((task for task in self.own if task.active), None)

    @property
    def queued(self) -> Task | None:
        return next((task for task in self.own if task.queued), None)

    @property
    def failure(self) -> str | None:
        return next((task.failure for task in self.own if task.failure), None)


def _system_behind(session: Session, serial: str | None) -> Document:
    if serial or session.address.system:
        return find_server(session, serial)
    # The inventory is the BMC's, so any of its systems will do to tell the make.
    return next(iter(servers_among(session.members(session.root, "Systems"))), {})


class Firmware:
    def __init__(self, session: Session, wanted: WantedFirmware, consent: Consent) -> None:
        self._session = session
        self._wanted = wanted
        self._consent = consent
        self._make = recognise(session, _system_behind(session, wanted.serial))
        self._component = choose_component(self._inventory(), wanted.component)
        self._watch = Watch(self._read)
        self._wrote = False

    def ensure(self, check_mode: bool) -> dict[str, Any]:
        version = string(self._component, "Version")
        if self._make.is_version(version, self._wanted.version):
            return {"changed": False, "version": version}
        diff = {"before": {"version": version}, "after": {"version": self._wanted.version}}
        self._request = prepare(self._make, self._component, self._wanted.source, self._wanted.send_target)
        self._tasks = OwnTasks(self._request, self._make.task_words(self._component))
        tasks = self._make.read_tasks()
        self._tasks.adopt_earlier(tasks)
        before = Reading(version, *self._tasks.split(tasks))
        if not self._tasks.are_certain:
            self._require_consent()
        if check_mode:
            self._require_not_queued(before)
            obstacle = self._obstacle(before)
            warnings = {"warnings": [f"The update would wait, because {obstacle}."]} if obstacle else {}
            return {"changed": True, "version": version, "diff": diff, **warnings}
        try:
            return {"changed": True, "version": self._update(before), "diff": diff}
        except AccelError as error:
            error.details["changed"] = self._wrote
            raise

    def _inventory(self) -> list[Document]:
        return self._session.members(self._make.update_service, "FirmwareInventory")

    def _find_again(self) -> Document:
        inventory = self._inventory()
        try:
            return choose_component(inventory, self._wanted.component)
        except AccelError as error:
            # A BMC that has just restarted lists its firmware bit by bit.
            raise UnreachableError("the BMC no longer lists this component", "Run again.") from error

    def _read(self) -> Reading:
        own, others = self._tasks.split(self._make.read_tasks())
        if transfer := transfer_stage([task for task in own if task.active]):
            progress.report(self._wanted.component, transfer)
        # Its path may hold the version, and so be gone.
        self._component = self._session.find(link(self._component), optional=True) or self._find_again()
        return Reading(string(self._component, "Version"), own, others)

    def _is_done(self, reading: Reading) -> bool:
        return self._make.is_version(reading.version, self._wanted.version)

    def _require_consent(self) -> None:
        # Only the BMC's own update is sure to leave its host alone.
        if self._wanted.held or self._make.is_own_firmware(self._component):
            return
        systems = self._session.members(self._session.root, "Systems")
        stages = set(map(self._make.stage, [*servers_among(systems), *filter(is_dpu, systems)]))
        if stages - {Stage.OFF, Stage.SETUP}:
            self._consent.require([INTERRUPT], "the update may restart a running system", "Once it can be restarted")

    def _update(self, before: Reading) -> str | None:
        if before.own:
            reading = self._see_through()
            # A task that was only perhaps this update has turned out to be another, or to have failed.
            if self._is_done(reading) or self._tasks.are_certain:
                return self._confirmed(reading)
        reading = self._await_turn()
        if self._is_done(reading):
            return reading.version
        # The wait may have been long enough for a server to start.
        self._require_consent()
        self._send(reading)
        return self._confirmed(self._see_through())

    def _obstacle(self, reading: Reading) -> str | None:
        # A BMC that restarts would cut short any task, and not only an update.
        restarts = self._make.restarts_bmc(self._component)
        task = next((each for each in reading.others if each.active and (each.is_update or restarts)), None)
        return f"the BMC is busy with {task}" if task else self._make.busy_with()

    def _await_turn(self) -> Reading:
        reading = self._watch.until(lambda seen: not self._obstacle(seen), self._wanted.install_timeout)
        if obstacle := self._obstacle(reading):
            left = "The image is on the BMC, which was not restarted" if self._wrote else "Nothing was changed"
            raise AccelError(obstacle, f"{left}. Run again once that has ended, or end it on the BMC.")
        return reading

    def _send(self, before: Reading) -> None:
        self._tasks.adopt_later([*before.own, *before.others])
        try:
            self._tasks.adopt(task_of(self._request.send(self._wanted.install_timeout)))
        except UnreachableError:
            # The request may have arrived although its answer did not.
            after = self._settle(QUEUE_TIME)
            if not (after.own or self._is_done(after)):
                raise
        except RefusedError as error:
            # Another run may have been quicker.
            after = self._read()
            if after.active:
                return
            if unfinished := ", ".join(str(task) for task in after.others if task.running):
                error.next_step = f"It has yet to finish {unfinished}. {error.next_step}"
            raise
        self._wrote = True

    def _see_through(self) -> Reading:
        reading = self._await_tasks()
        if self._is_done(reading) or reading.failure:
            return reading
        self._require_not_queued(reading)
        # Without a task that ended well, the BMC may still be writing its flash, or have restarted by itself.
        has_staged_it = self._tasks.have_succeeded and (reading.own or not self._watch.was_away)
        return self._restart_bmc() if has_staged_it and self._make.restarts_bmc(self._component) else reading

    def _await_tasks(self) -> Reading:
        """One task may lead to the next, such as a check of the image to its install."""
        deadline = time.monotonic() + self._wanted.install_timeout
        while True:
            reading = self._watch.until(lambda seen: not seen.active, deadline - time.monotonic())
            if reading.active:
                raise AccelError(
                    f"{reading.active} has not ended in time", "It goes on. Run again to wait for it, or see the BMC."
                )
            if reading.failure:
                return reading
            patience = SETTLE_TIME if self._tasks.were_seen else self._wanted.boot_timeout
            reading = self._settle(QUEUE_TIME if reading.queued else patience)
            if not reading.active:
                return reading

    def _settle(self, timeout: int) -> Reading:
        def has_news(seen: Reading) -> bool:
            return bool(self._is_done(seen) or seen.active or seen.failure)

        try:
            return self._watch.until(has_news, min(timeout, self._wanted.boot_timeout))
        except UnreachableError:
            return self._watch.until(has_news, self._wanted.boot_timeout)

    def _restart_bmc(self) -> Reading:
        self._await_turn()
        # The BMC may be gone before it has answered.
        with suppress(UnreachableError):
            if not self._make.restart_bmc(self._component):
                return self._read()
        self._wrote = True
        return self._watch.until(self._is_done, self._wanted.boot_timeout)

    def _require_not_queued(self, reading: Reading) -> None:
        if reading.queued:
            whose = "its update" if self._tasks.are_certain else "what may be its update"
            raise AccelError(
                f"{whose} is queued as {reading.queued}, and waits for the server's next restart",
                f"It has {reading.version} until then. Restart the server and run again, or delete that task.",
                pending=True,
            )

    def _confirmed(self, reading: Reading) -> str | None:
        if reading.failure:
            raise AccelError(f"its update failed: {reading.failure}", "Check the image and the BMC's log.")
        # A task that has vanished may have worked or failed. Only the version tells.
        if not self._is_done(reading):
            start = self._make.starts_at(self._component)
            raise AccelError(
                f"its task has {'ended' if reading.own else 'vanished'},"
                f" and it has {reading.version}, not {self._wanted.version}",
                f"Some firmware starts only at {start}. Otherwise check `version`, the image and the BMC's log.",
                pending=self._tasks.have_succeeded and not self._watch.was_away,
            )
        return reading.version
