"""Update tasks. sushy's task monitor takes a failed task for a finished one, so they are read here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .documents import Document, RefusedError, UnreachableError, array, canonical, link, string

if TYPE_CHECKING:
    from requests import Response

    from .session import Session

# How long after its task has ended an image may still be installing. NVIDIA's own tool allows this long.
INSTALL_WINDOW = 40 * 60
_ENDED = ("Completed", "Exception", "Killed", "Cancelled")


@dataclass(frozen=True)
class Task:
    path: str
    running: bool
    failure: str | None
    age: float | None
    """Seconds since it ended, by the BMC's own clock."""
    request: str | None
    """The body that started it, where the BMC keeps that."""
    percent: int | None


def _age(end: str | None, now: str | None) -> float | None:
    from dateutil.parser import isoparse

    try:
        return (isoparse(now) - isoparse(end)).total_seconds() if end and now else None
    except (ValueError, TypeError):
        return None


def read_task(document: Document, now: str | None = None) -> Task:
    state = string(document, "TaskState")
    failed = state in _ENDED and (state != "Completed" or string(document, "TaskStatus") == "Critical")
    messages = " ".join(filter(None, (string(message, "Message") for message in array(document, "Messages"))))
    request, percent = string(document, "Payload", "JsonBody"), document.get("PercentComplete")
    return Task(
        path=str(link(document)),
        running=state not in _ENDED,
        failure=(messages or state) if failed else None,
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
        running = [task.path for task in update_tasks(session) if task.running]
        if not running:
            raise
        return running[0]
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


def update_tasks(session: Session) -> list[Task]:
    """A task that does not say what it is for counts as an update: waiting is cheaper than flashing twice."""
    service = session.find(link(session.root, "Tasks"))
    return [
        read_task(document, string(service, "DateTime"))
        for document in session.members(service, "Tasks")
        if "UpdateService" in (string(document, "Payload", "TargetUri") or "UpdateService")
    ]
