"""Update tasks. sushy's task monitor takes a failed task for a finished one, so they are read here."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dateutil.parser import isoparse

from .documents import Document, array, link, string

if TYPE_CHECKING:
    from .session import Session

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


def _age(end: str | None, now: str | None) -> float | None:
    try:
        return (isoparse(now) - isoparse(end)).total_seconds() if end and now else None
    except (ValueError, TypeError):
        return None


def read_task(document: Document, now: str | None = None) -> Task:
    state = string(document, "TaskState")
    failed = state in _ENDED and (state != "Completed" or string(document, "TaskStatus") == "Critical")
    messages = " ".join(filter(None, (string(message, "Message") for message in array(document, "Messages"))))
    request = string(document, "Payload", "JsonBody")
    return Task(
        path=str(link(document)),
        running=state not in _ENDED,
        failure=(messages or state) if failed else None,
        age=_age(string(document, "EndTime"), now),
        request=None if request == "null" else request,
    )


def update_tasks(session: Session) -> list[Task]:
    """A task that does not say what it is for counts as an update: waiting is cheaper than flashing twice."""
    service = session.find(link(session.root, "Tasks"))
    return [
        read_task(document, string(service, "DateTime"))
        for document in session.members(service, "Tasks")
        if "UpdateService" in (string(document, "Payload", "TargetUri") or "UpdateService")
    ]
