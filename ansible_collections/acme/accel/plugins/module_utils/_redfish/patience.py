"""Riding out a BMC that is away for a few seconds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ..waiting import wait_for
from .documents import HungError, UnreachableError

T = TypeVar("T")

LONGEST_ABSENCE = 15
TIME_TO_SHOW = 3
_IS_PATIENT = ContextVar("is_patient", default=True)


@contextmanager
def impatient() -> Iterator[None]:
    """For a caller that does its own waiting, or to which an absence is news."""
    token = _IS_PATIENT.set(False)
    try:
        yield
    finally:
        _IS_PATIENT.reset(token)


def patiently(attempt: Callable[[], T], timeout: float, may_repeat: Callable[[UnreachableError], bool]) -> T:
    outcomes: list[T | UnreachableError] = []

    def is_over() -> bool:
        try:
            outcomes[:] = [attempt()]
        except UnreachableError as error:
            outcomes[:] = [error]
            return isinstance(error, HungError) or not may_repeat(error)
        return True

    wait_for(is_over, min(timeout, LONGEST_ABSENCE) if _IS_PATIENT.get() else 0, longest_pause=1)
    if isinstance(outcomes[0], UnreachableError):
        raise outcomes[0]
    return outcomes[0]


def until_done(send: Callable[[], object], is_done: Callable[[], bool], time_to_show: float = TIME_TO_SHOW) -> None:
    """For an action whose answer may be lost. It is sent again only once the BMC shows that it had no effect."""

    def attempt() -> None:
        if not (was_lost and wait_for(is_done, time_to_show)):
            was_lost.append(True)
            send()

    was_lost: list[bool] = []
    patiently(attempt, LONGEST_ABSENCE, lambda _: True)
