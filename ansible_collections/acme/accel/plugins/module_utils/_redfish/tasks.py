"""Update tasks. sushy's task monitor takes a failed task for a finished one, so they are read here."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .documents import Document, RefusedError, UnreachableError, array, canonical, dig, link, string

if TYPE_CHECKING:
    from requests import Response

    from .session import Session

# How long after its task has ended an image may still be installing. NVIDIA's own tool allows this long.
INSTALL_WINDOW = 40 * 60
# A task may end between the reading of the BMC's clock and its own.
_CLOCK_SLACK = 60
_ENDED = ("Completed", "Exception", "Killed", "Cancelled")
_SAYS_UPDATE = re.compile(r"updat|upgrad|firmware|flash|verify|download|upload|install", re.IGNORECASE)
_AWAITS_RESTART = re.compile(r"(wait|pending).*(reboot|reset|restart)", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    path: str
    running: bool
    """It has not ended, though it may be queued."""
    failure: str | None
    name: str | None = None
    """None where its name says no more than its id."""
    is_update: bool = True
    """One that does not say what it is for counts as an update: waiting is cheaper than flashing twice."""
    queued: bool = False
    age: float | None = None
    """Seconds since it ended, by the BMC's own clock. None where that clock cannot tell."""
    request: str | None = None
    """The body that started it, where the BMC keeps that."""
    percent: int | None = None

    @property
    def active(self) -> bool:
        return self.running and not self.queued

    def __str__(self) -> str:
        return f"task {canonical(self.path).rpartition('/')[2]}" + (f" ({self.name})" if self.name else "")


def _age(end: str | None, now: str | None) -> float | None:
    from dateutil.parser import isoparse

    try:
        age = (isoparse(now) - isoparse(end)).total_seconds() if end and now else None
    except (ValueError, TypeError):
        return None
    # An end in the future would stay recent until the clock, which has gone back, had caught up.
    return None if age is None or age < -_CLOCK_SLACK else max(age, 0)


def _name(document: Document) -> str | None:
    name = string(document, "Name") or ""
    filler = ("task", "job", (string(document, "Id") or "").lower())
    return name if any(word not in filler for word in name.lower().split()) else None


def _is_queued(document: Document, state: str | None, last_message: str) -> bool:
    """Where a task stands for a job of the maker's own, the job's state is the more exact."""
    makers = dig(document, "Oem")
    for extension in makers.values() if isinstance(makers, dict) else ():
        if job_state := string(extension, "JobState"):
            return job_state == "Scheduled"
    if state == "Pending":
        return "download" not in last_message.lower()
    # A running task may say so of one component, while it still writes the next.
    return "scheduled" in last_message.lower() or (state != "Running" and bool(_AWAITS_RESTART.search(last_message)))


def read_task(document: Document, now: str | None = None) -> Task:
    state, name = string(document, "TaskState"), _name(document)
    failed = state in _ENDED and (state != "Completed" or string(document, "TaskStatus") == "Critical")
    messages = list(filter(None, (string(message, "Message") for message in array(document, "Messages"))))
    request, percent = string(document, "Payload", "JsonBody"), document.get("PercentComplete")
    purpose = string(document, "Payload", "TargetUri") or name
    return Task(
        path=str(link(document)),
        running=state not in _ENDED,
        failure=(" ".join(messages) or state) if failed else None,
        name=name,
        is_update=not purpose or bool(_SAYS_UPDATE.search(purpose)),
        queued=state not in _ENDED and _is_queued(document, state, "".join(messages[-1:])),
        age=_age(string(document, "EndTime"), now),
        request=None if request == "null" else request,
        percent=percent if isinstance(percent, int) else None,
    )


def start_task(session: Session, send: Callable[[], Response]) -> str | None:
    """Send a request once, and return the path of the task that it started."""
    try:
        response = send()
    except (UnreachableError, RefusedError):
        # The request may have arrived although its answer did not, or another run was quicker.
        running = [task.path for task in UpdateTasks(session).read() if task.running]
        if not running:
            raise
        return running[0]
    return task_of(response)


def task_of(response: Response) -> str | None:
    try:
        body = response.json()
    except ValueError:
        body = None
    # Location is a monitor, which may vanish with the task's end. The task itself says more.
    return (string(body, "TaskState") and link(body)) or urlsplit(response.headers.get("Location", "")).path or None


def transfer_stage(tasks: list[Task]) -> str | None:
    """For a person who waits. None where no task runs."""
    running = next((task for task in tasks if task.running), None)
    if running is None:
        return None
    return "receiving the image" + ("" if running.percent is None else f", {running.percent}%")


def find_task(tasks: list[Task], path: str | None) -> Task | None:
    """By its own path, or by its monitor's, which has the same id."""
    wanted = path and canonical(path).removesuffix("/Monitor").rpartition("/")[2]
    return next((task for task in tasks if canonical(task.path).rpartition("/")[2] == wanted), None)


def _service(session: Session) -> Document | None:
    return session.find(link(session.root, "Tasks") or "/redfish/v1/TaskService")


def all_tasks(session: Session) -> list[Task]:
    service = _service(session)
    return [read_task(each, string(service, "DateTime")) for each in session.members(service, "Tasks")]


class UpdateTasks:
    """On a card's BMC, whose install may go by any name. Only a task's record of its request rules it out."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._service: Document | None = None
        self._read_at = 0.0
        self._ends: set[str | None] = set()

    def read(self) -> list[Task]:
        is_first = self._service is None
        if is_first:
            self._read_service()
        documents = [
            each
            for each in self._session.members(self._service, "Tasks")
            if "UpdateService" in (string(each, "Payload", "TargetUri") or "UpdateService")
        ]
        # The BMC's clock is needed only when a task has newly ended. From then on, ours will do.
        ends = {string(each, "EndTime") for each in documents} - {None}
        if not is_first and not ends <= self._ends:
            self._read_service()
        self._ends, since = ends, time.monotonic() - self._read_at
        tasks = [read_task(each, string(self._service, "DateTime")) for each in documents]
        return [task if task.age is None else replace(task, age=task.age + since) for task in tasks]

    def _read_service(self) -> None:
        self._service, self._read_at = _service(self._session), time.monotonic()
