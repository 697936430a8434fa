"""Brings one component of a BMC's firmware inventory to a version."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import progress
from ..consent import INTERRUPT, Consent
from ..errors import AccelError
from .documents import Document, UnreachableError, action, array, canonical, dig, link, links, string
from .stage import Stage, standard_stage
from .tasks import INSTALL_WINDOW, Task, find_task, start_task, transfer_stage, update_tasks
from .watch import Watch

if TYPE_CHECKING:
    from .session import Session

# How long the inventory may lag behind a finished task.
SETTLE_TIME = 120


@dataclass(frozen=True)
class WantedFirmware:
    component: str
    version: str
    image: str | None
    src: Path | None
    send_target: bool
    held: bool
    boot_timeout: int
    install_timeout: int


@dataclass(frozen=True)
class Reading:
    component: Document
    tasks: list[Task]

    @property
    def version(self) -> str | None:
        return string(self.component, "Version")

    @property
    def busy(self) -> bool:
        return any(task.running for task in self.tasks)


def choose_component(inventory: list[Document], name: str) -> Document:
    # An iDRAC also lists the last version and the next, and has the version in each id.
    current = [
        each for each in inventory if not (string(each, "Id") or "").startswith(("Previous", "Available", "Current"))
    ]
    for key in ("Id", "Name"):
        found = [each for each in current if (string(each, key) or "").lower() == name.lower()]
        if len(found) == 1:
            return found[0]
    choices = ", ".join(str(string(each, "Id")) for each in found or current)
    raise AccelError(f"{len(found) or 'no'} components have this id or name", f"Use one of: {choices}.")


class Firmware:
    def __init__(self, session: Session, wanted: WantedFirmware, consent: Consent) -> None:
        self._session = session
        self._wanted = wanted
        self._consent = consent
        self._watch = Watch(self._read)
        self._service = session.find(link(session.root, "UpdateService")) or {}

    def _read(self) -> Reading:
        tasks = update_tasks(self._session)
        if transfer := transfer_stage(tasks):
            progress.report(self._wanted.component, transfer)
        inventory = self._session.members(self._service, "FirmwareInventory")
        if not inventory and self._watch.was_away:
            raise UnreachableError("the BMC has not listed its firmware since it restarted", "Run again.")
        return Reading(choose_component(inventory, self._wanted.component), tasks)

    def _is_done(self, reading: Reading) -> bool:
        return reading.version == self._wanted.version

    def ensure(self, check_mode: bool) -> dict[str, Any]:
        before = self._read()
        diff = {"before": {"version": before.version}, "after": {"version": self._wanted.version}}
        if self._is_done(before):
            return {"changed": False, "version": before.version}
        manager = self._manager_of(before.component)
        task = next((each.path for each in before.tasks if each.running or self._has_staged_it(each)), None)
        if not task:
            self._check_safe_to_write(manager)
        if check_mode:
            return {"changed": True, "version": before.version, "diff": diff}
        return {"changed": True, "version": self._finish(task or self._send(before.component), manager), "diff": diff}

    def _has_staged_it(self, task: Task) -> bool:
        recent = not task.failure and task.age is not None and task.age < INSTALL_WINDOW
        name = self._wanted.src.name if self._wanted.src else str(self._wanted.image)
        return recent and name in (task.request or "")

    def _manager_of(self, component: Document) -> Document | None:
        """The manager, if the component is its own firmware."""
        for manager in self._session.members(self._session.root, "Managers"):
            images = [*links(manager, "Links", "SoftwareImages"), link(manager, "Links", "ActiveSoftwareImage")]
            if link(component) in images or canonical(str(link(manager))) in map(
                canonical, links(component, "RelatedItem")
            ):
                return manager
        return None

    def _check_safe_to_write(self, manager: Document | None) -> None:
        src, limit = self._wanted.src, dig(self._service, "MaxImageSizeBytes")
        if src and not (src.is_file() and src.stat().st_size):
            raise AccelError(f"{src} is empty, or is not a file", "Correct `src`.")
        if src and isinstance(limit, int) and src.stat().st_size > limit > 0:
            raise AccelError(f"{src} is over the {limit} bytes that the BMC takes", "Serve it, and give `image`.")
        if src and not string(self._service, "MultipartHttpPushUri"):
            raise AccelError("the BMC takes no uploads", "Serve the file, and give `image`.")
        # Only the BMC's own update is sure to leave its host alone.
        if not manager and not self._wanted.held:
            stages = {standard_stage(each) for each in self._session.members(self._session.root, "Systems")}
            if stages - {Stage.OFF, Stage.SETUP}:
                self._consent.require(
                    [INTERRUPT], "the update may restart a running system", "Once it can be restarted"
                )

    def _send(self, component: Document) -> str | None:
        src, image = self._wanted.src, str(self._wanted.image)
        parameters: Document = {"Targets": [link(component)]} if self._wanted.send_target else {}
        if src:
            uri, timeout = str(string(self._service, "MultipartHttpPushUri")), self._wanted.install_timeout
            return start_task(self._session, lambda: self._session.upload(uri, parameters, src, timeout))
        parameters["ImageURI"] = image
        protocol = image.partition("://")[0].upper()
        if protocol in array(
            self._service, "Actions", "#UpdateService.SimpleUpdate", "TransferProtocol@Redfish.AllowableValues"
        ):
            parameters["TransferProtocol"] = protocol
        target = action(self._service, "UpdateService.SimpleUpdate")
        return start_task(self._session, lambda: self._session.post(target, parameters))

    def _finish(self, path: str | None, manager: Document | None) -> str | None:
        wanted = self._wanted
        reading = self._watch.until(lambda seen: not seen.busy, wanted.install_timeout)
        task = find_task(reading.tasks, path)
        if reading.busy or (task and task.failure):
            cause = (
                f"its update failed: {task.failure}" if task and task.failure else "its update has not ended in time"
            )
            raise AccelError(cause, "Check the image and the BMC's log, and run again.", changed=True)

        # A task that has vanished may have worked or failed. Only the version tells.
        reading = self._settle(min(SETTLE_TIME, wanted.boot_timeout))
        if manager and task and not self._is_done(reading) and not self._watch.was_away:
            with suppress(UnreachableError):
                self._session.post(action(manager, "Manager.Reset"), {"ResetType": "GracefulRestart"})
            reading = self._watch.until(self._is_done, wanted.boot_timeout)
        if not self._is_done(reading):
            raise AccelError(
                f"its task has {'ended' if task else 'vanished'}, and it has {reading.version}, not {wanted.version}",
                "Some firmware starts only at the server's next restart. Otherwise check the image and the BMC's log.",
                changed=True,
            )
        return reading.version

    def _settle(self, timeout: int) -> Reading:
        try:
            return self._watch.until(self._is_done, timeout)
        except UnreachableError:
            return self._watch.until(self._is_done, self._wanted.boot_timeout)
