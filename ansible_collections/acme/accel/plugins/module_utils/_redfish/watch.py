"""Reading from a BMC that may go away: it has just got power, or restarts in the middle of an update."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from ..waiting import wait_for
from .documents import HungError, UnreachableError
from .patience import impatient

T = TypeVar("T")

# One that is starting refuses connections. One that takes them and never answers will not get better.
MOST_HANGS = 2


class Watch(Generic[T]):
    def __init__(self, read: Callable[[], T]) -> None:
        self._read = read
        self.was_away = False

    def until(self, condition: Callable[[T], object], timeout: float) -> T:
        """The last reading, whether or not the condition came true. Raises if the BMC was away at the end."""
        latest: list[T | UnreachableError] = []
        hangs = 0

        def is_over() -> bool:
            nonlocal hangs
            try:
                with impatient():
                    reading = self._read()
            except UnreachableError as error:
                latest[:], self.was_away = [error], True
                hangs = hangs + 1 if isinstance(error, HungError) else 0
                return hangs >= MOST_HANGS
            latest[:], hangs = [reading], 0
            return bool(condition(reading))

        wait_for(is_over, timeout)
        if isinstance(latest[0], UnreachableError):
            raise latest[0]
        return latest[0]
