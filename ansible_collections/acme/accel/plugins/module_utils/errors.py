"""The one exception that the collection raises on purpose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class AccelError(Exception):
    """A failure that an operator can act on. Keyword arguments become part of a module's result."""

    def __init__(self, cause: str, next_step: str, **details: Any) -> None:
        super().__init__(cause)
        self.subjects: list[str] = []
        self.cause = cause
        self.next_step = next_step
        self.details = details

    def __str__(self) -> str:
        return ": ".join([*self.subjects, f"{self.cause.rstrip('.')}. {self.next_step}"])


@contextmanager
def about(subject: str | None) -> Iterator[None]:
    """Name the server, device or setting that any failure inside concerns."""
    try:
        yield
    except AccelError as error:
        if subject:
            error.subjects.insert(0, subject)
        raise
