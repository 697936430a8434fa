"""Tells the tasks of one update from other people's."""

from __future__ import annotations

import re

from .tasks import INSTALL_WINDOW, Task, find_task
from .update_request import UpdateRequest

_SUBJECT = re.compile(r"update: *(.+)", re.IGNORECASE)


class OwnTasks:
    def __init__(self, request: UpdateRequest, words: list[str]) -> None:
        """One of `words` would be in the name of a task for this component."""
        self._request = request
        self._words = [word.lower() for word in words if word]
        self._paths: set[str] = set()
        self._answer: str | None = None
        self._before: dict[str, Task] | None = None
        self.are_certain = False
        """They are known to be this update's. Otherwise only nothing speaks against it."""
        self.were_seen = False
        self.have_succeeded = False

    def _may_be_own(self, task: Task) -> bool:
        started, subject = self._request.started(task), _SUBJECT.search(task.name or "")
        if started is not None:
            return started
        return task.is_update and (not subject or any(word in subject[1].lower() for word in self._words))

    def adopt_earlier(self, tasks: list[Task]) -> None:
        """Those that an earlier run may have left."""

        def has_staged(task: Task) -> bool:
            return not task.failure and task.age is not None and task.age < INSTALL_WINDOW

        certain = [each for each in tasks if self._request.started(each) and (each.running or has_staged(each))]
        self._paths = {each.path for each in certain or [each for each in tasks if each.running]}
        self.are_certain = bool(certain)

    def adopt_later(self, before: list[Task]) -> None:
        """Those that begin from now on, because not every BMC answers a request with its task."""
        self._paths, self._before = set(), {task.path: task for task in before}
        self.are_certain, self.were_seen, self.have_succeeded = True, False, False

    def adopt(self, answer: str | None) -> None:
        self._answer = answer

    def _is_new(self, task: Task) -> bool:
        if self._before is None:
            return False
        # A BMC may use one path for each update in turn.
        old = self._before.get(task.path)
        return not old or (not old.running and (task.running or task.failure != old.failure))

    def split(self, tasks: list[Task]) -> tuple[list[Task], list[Task]]:
        """This update's, and the others."""
        self._paths.update(task.path for task in tasks if self._is_new(task))
        answered = find_task(tasks, self._answer)
        own = [task for task in tasks if task is answered or (task.path in self._paths and self._may_be_own(task))]
        if own:
            self.were_seen = True
            self.have_succeeded = not any(task.running or task.failure for task in own)
        return own, [task for task in tasks if task not in own]
