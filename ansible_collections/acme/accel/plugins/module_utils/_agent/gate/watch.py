"""Keeps the locks as they must be, and notices whatever opens a device. It waits on neither libvirt nor the network."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import suppress

from ..._host.pci import groups
from ..._host.pci.sysfs import Function
from ...errors import AccelError
from .. import host, ledger
from ..decision import decide
from ..observation import functions_of, observe
from ..seen import OPENED
from ..states import CLEAN, Entry
from .locks import Locks

# How long a card's list of functions is trusted.
CARDS_LAST = 10


class Watch:
    def __init__(self, locks: Locks) -> None:
        self._locks = locks
        self._stamp: bytes | None = None
        self._entries: dict[str, Entry] = {}
        self._judged: dict[str, tuple[Entry, Entry]] = {}
        """Each entry as it was read, and what the decision made of it."""
        self._cards: dict[str, list[Function]] = {}
        self._cards_last_until: dict[str, float] = {}
        self._times_enabled: dict[str, list[int | None]] = {}
        self._wanted: dict[str, list[int | None]] = {}
        self._at_work: set[str] = set()

    def _read_ledger(self) -> None:
        stamp = ledger.stamp()
        if stamp != self._stamp:
            # With no ledger to go by, everything is locked.
            self._entries, self._stamp = {}, None
            with suppress(AccelError):
                self._entries, self._stamp = ledger.read_entries(), stamp

    def _was_opened(self, address: str, at_work: bool) -> bool:
        """VFIO enables a device for as long as it is open, which is far cheaper to read than who has it."""
        before, now = self._times_enabled.get(address), [each.number("enable") for each in self._cards[address]]
        self._times_enabled[address] = now
        was_ours = at_work or address in self._at_work
        if before is not None and before != now and not was_ours:
            # First, and apart from the ledger, so that it counts even if the disk is full.
            host.leave_mark(address, OPENED)
        has_ended = address in self._at_work and not at_work
        self._at_work = self._at_work | {address} if at_work else self._at_work - {address}
        return before != now or has_ended

    def _judge(self, address: str, at_work: bool) -> Entry | None:
        was_opened, entry = self._was_opened(address, at_work), self._entries.get(address)
        if entry is None:
            return None
        if was_opened or not self._is_unchanged(address):
            seen = observe(address, self._entries, at_work, with_holders=was_opened)
            self._judged[address] = entry, decide(entry, seen).entry
            try:
                ledger.record(*self._judged[address], seen)
            except ledger.StaleError:
                del self._times_enabled[address]
            except AccelError:
                pass
        return self._judged[address][1]

    def _guard(self, address: str) -> list[int | None]:
        """The groups that must stay locked for its sake."""
        if time.monotonic() >= self._cards_last_until.get(address, 0):
            self._cards_last_until[address] = time.monotonic() + CARDS_LAST
            self._cards[address] = functions_of(address, host.managed_addresses())
            host.runtime_file(f"{address}.lock").touch()
        function, functions = Function(address), self._cards[address]
        with host.keeping_work_off(address) as at_work:
            entry = self._judge(address, at_work)
            if not at_work:
                for each in functions:
                    groups.pin(each, entry is None or entry.state != CLEAN)
                if entry and not entry.must_be_locked:
                    return []
                # While its tenant has it, the card's other functions are that tenant's to take too.
                if self._locks.take(function) is None:
                    return []
                for other in functions:
                    self._locks.take(other)
        return [each.iommu_group for each in functions]

    def _is_unchanged(self, address: str) -> bool:
        return address in self._judged and self._judged[address][0] == self._entries.get(address)

    def settle(self, only: Collection[str] = ()) -> None:
        """All devices or, for whoever waits for the answer, `only` these."""
        self._read_ledger()
        self._wanted = {address: self._wanted.get(address, []) for address in host.managed_addresses()}
        for address in self._wanted:
            # Where the device is leaving the bus, it keeps its lock, and the others their watch.
            with suppress(OSError):
                if address in only or not only:
                    self._wanted[address] = self._guard(address)
        self._locks.lift_all_but([group for wanted in self._wanted.values() for group in wanted])
