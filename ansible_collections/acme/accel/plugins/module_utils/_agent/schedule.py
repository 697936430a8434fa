"""When the service next looks at a device, and when a look may cost a request."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..waiting import jittered
from .decision.actions import POLL, Decision
from .states import ASSIGNED, Entry

IDLE_INTERVAL = 10
# Nova frees an allocation some time after it has undefined the domain.
EAGER_SPELL, EAGER_INTERVAL, SLOW_INTERVAL = 60, 2, 20
# In each turn, one rented device of the host has its allocation read, in case Placement has forgotten it.
TURN = 75
GUESTS_LAST, GUESTS_LAST_IN_A_START = 300, 30
LONGEST_PAUSE = 60


class Schedule:
    def __init__(self, address: str) -> None:
        self._address = address
        self.next_look = 0.0
        self._eager_until = self._next_poll = self._retry_at = self._pause = 0.0
        self._is_polling = self._has_polled = False
        self._turn = -1

    def wake(self) -> None:
        """A domain has stopped, or has been defined or undefined, or an operator has asked for something."""
        self.next_look = self._next_poll = self._retry_at = 0
        self._eager_until = time.monotonic() + EAGER_SPELL

    def after(self, decision: Decision, entries: Mapping[str, Entry]) -> None:
        now, grace_ends = time.monotonic(), decision.entry.grace_ends
        # A poll that fell due during this look is still to be made.
        is_spent = self._has_polled or not self._is_polling
        self._is_polling, self._has_polled = decision.action == POLL, False
        if self._is_polling and is_spent:
            # A guest costs the same, however many devices it has.
            devices = max(1, sum(each.tenant == decision.entry.tenant for each in entries.values()))
            self._next_poll = now + (EAGER_INTERVAL if now < self._eager_until else jittered(SLOW_INTERVAL * devices))
        due = (
            now + jittered(IDLE_INTERVAL),
            self._is_polling and max(self._next_poll, now + 0.1),
            grace_ends,
            self._retry_at,
        )
        self.next_look = min(each for each in due if each and each > now)

    def after_conflict(self) -> None:
        self.next_look = time.monotonic() + jittered(EAGER_INTERVAL / 2)

    def after_failure(self) -> None:
        now = time.monotonic()
        self.next_look = now + (EAGER_INTERVAL if now < self._eager_until else IDLE_INTERVAL)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Acting costs several requests, so each failure in a row puts the next attempt off for longer."""
        self._pause = min(max(2 * self._pause, EAGER_INTERVAL), LONGEST_PAUSE)
        try:
            yield
            self._pause = 0
        finally:
            self._retry_at = time.monotonic() + self._pause

    def may_try_again(self) -> bool:
        return time.monotonic() >= self._retry_at

    def is_time_for_allocation(self, entries: Mapping[str, Entry]) -> bool:
        now = time.monotonic()
        if self._is_polling:
            self._has_polled = now >= self._next_poll
            return self._has_polled
        rented, turn = [address for address, entry in entries.items() if entry.state == ASSIGNED], int(now // TURN)
        is_its_turn = bool(rented) and rented[turn % len(rented)] == self._address and turn != self._turn
        self._turn = turn
        return is_its_turn
