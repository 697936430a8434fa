"""What a long task is doing, for whoever listens. A module has no way to say, so there nobody does."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str, str], None]] = []


def report(subject: str, stage: str) -> None:
    for listener in _listeners:
        listener(subject, stage)


@contextmanager
def listening(on_change: Callable[[str, str], None]) -> Iterator[None]:
    latest: dict[str, str] = {}

    def listener(subject: str, stage: str) -> None:
        if latest.get(subject) != stage:
            latest[subject] = stage
            on_change(subject, stage)

    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
