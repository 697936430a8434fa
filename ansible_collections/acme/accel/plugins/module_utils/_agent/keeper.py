"""Looks at one device, and does what the decision says until nothing more can be done."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from .._host.libvirt import guests
from .._host.pci import binding, loan
from .._host.pci.sysfs import Function
from ..cloud.api import ConflictError
from ..cloud.placement import Placement
from ..errors import AccelError
from . import domain_view, hook_probe, host, ledger, scrub_run
from .decision import decide
from .decision.actions import ASK_HOOK, ASK_LIBVIRT, ASK_PLACEMENT, CLOSE, OPEN, SCRUB, Decision
from .decision.tending import tend
from .ledger import LedgerError, StaleError
from .observation import holders_of, observe
from .owners import owner_with
from .provider_view import ProviderView
from .schedule import GUESTS_LAST, GUESTS_LAST_IN_A_START, Schedule
from .seen import Seen
from .states import ASSIGNED, CLEAN, QUARANTINED, Entry

# Close, scrub, open and rest, with room for a quarantine's mark.
_MOST_ACTS = 6

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, address: str, placement: Callable[[], Placement], may_scrub: bool = True) -> None:
        self._address = address
        self._function = Function(address)
        self._may_scrub = may_scrub
        self._view = ProviderView(placement)
        self._entries: dict[str, Entry] = {}
        self._obstacle: str | None = None
        self.schedule = Schedule(address)

    def look(self, routine: bool = False) -> None:
        """Whatever cannot be read is a reason to wait, never to go on.

        A routine look goes by what it remembers of Placement and libvirt, and reads them only before it acts.
        """
        try:
            decision = self._advance(routine)
            self.schedule.after(decision, self._entries)
            self._note(decision.why)
        except (StaleError, ConflictError):
            self.schedule.after_conflict()
        except (AccelError, OSError) as error:
            self.schedule.after_failure()
            with suppress(AccelError):
                self._note(str(error))
        # A crash may have left it with a host driver, even if no scrub is due.
        if self._may_scrub and loan.is_lent(self._function):
            with suppress(AccelError, OSError), host.working_on(self._address):
                loan.take_back(self._function)

    def _note(self, obstacle: str | None) -> None:
        if not self._may_scrub:
            return
        if obstacle and obstacle != self._obstacle:
            log.warning("%s waits: %s", self._address, obstacle)
        self._obstacle = obstacle
        if self._entry().waiting != obstacle:
            with ledger.transaction() as records:
                for entry in records.entries(self._address).values():
                    records.save(entry._replace(waiting=obstacle))

    def _entry(self) -> Entry:
        self._entries = ledger.read_entries()
        if self._address not in self._entries:
            raise LedgerError(f"{self._address} is not in it")
        return self._entries[self._address]

    def _look_at_host(self) -> tuple[Entry, Seen]:
        try:
            # Before the ledger is read, or a scrub that has just ended would seem to have died.
            with host.keeping_work_off(self._address) as at_work:
                entry = self._entry()
                seen = observe(self._address, self._entries, at_work, with_holders=True)
                return ledger.record(entry, decide(entry, seen).entry, seen), seen._replace(mark=None)
        except LedgerError:
            self._close_without_ledger()
            raise

    def _close_without_ledger(self) -> None:
        name = host.marked_provider(self._address)
        if name:
            stand_in = Entry(self._address, "", owner_with(name).NAME, name, [], False, {})
            cloud = self._view.recall(stand_in, check_allocation=False)
            if cloud.provider and not cloud.provider.closed and not cloud.refusal:
                self._view.write(cloud, closed=True, quarantined=cloud.provider.quarantined)

    def _ask(self, question: str, entry: Entry, seen: Seen, routine: bool) -> Seen:
        if question == ASK_LIBVIRT:
            lasts = GUESTS_LAST_IN_A_START if entry.expected else GUESTS_LAST
            return seen._replace(guests=domain_view.recall(lasts) if routine else guests.list_guests())
        if question == ASK_HOOK:
            provider = seen.cloud and seen.cloud.provider
            try:
                hook_probe.require_hook(is_open=entry.offered and not (provider and provider.closed))
            except (AccelError, OSError) as error:
                return seen._replace(hook_fault=str(error))
            return seen._replace(hook_fault="")
        if routine:
            return seen._replace(cloud=self._view.recall(entry, self.schedule.is_time_for_allocation(self._entries)))
        seen = seen._replace(cloud=self._view.read(entry), now=time.monotonic())
        # Again, and after the provider: only then does a holder with no allocation mean that Placement has forgotten.
        return seen._replace(holders=holders_of(self._address, self._entries)) if seen.holders else seen

    def _decide(self, entry: Entry, seen: Seen, routine: bool) -> tuple[Decision, Seen]:
        while (decision := decide(entry, seen, tend)).action in (ASK_PLACEMENT, ASK_LIBVIRT, ASK_HOOK):
            seen = self._ask(decision.action, entry, seen, routine)
        return decision, seen

    def _advance(self, routine: bool) -> Decision:
        entry, seen = self._look_at_host()
        if entry.state == ASSIGNED and not seen.holders and not seen.on_vfio:
            # At once: the host should not have a tenant's data, and the tenant's next start needs it on VFIO.
            with suppress(AccelError, OSError), host.working_on(self._address):
                binding.retake(self._function)
        if routine:
            decision, seen = self._decide(entry, seen, routine=True)
            if decision.entry == entry and decision.action not in (CLOSE, OPEN, SCRUB):
                return decision
            if decision.action == SCRUB and decision.entry == entry and self._may_scrub:
                scrub_run.require_possible(entry)
            if not self.schedule.may_try_again():
                return Decision(entry, why=self._obstacle)
        with self.schedule.attempt():
            return self._act(entry, seen._replace(cloud=None, guests=None))

    def _act(self, entry: Entry, seen: Seen) -> Decision:
        for _ in range(_MOST_ACTS):
            decision, seen = self._decide(entry, seen, routine=False)
            # In one write, so that whoever sees the state also sees the reason.
            entry = ledger.record(entry, decision.entry._replace(waiting=decision.why), seen)
            provider = seen.cloud and seen.cloud.provider
            if decision.action in (CLOSE, OPEN) and seen.cloud and provider:
                closed = decision.action == CLOSE
                # The mark stays until the device opens, so a retry does not clear it.
                quarantined = closed and (entry.state == QUARANTINED or provider.quarantined)
                cloud = self._view.write(seen.cloud, closed, quarantined)
                seen = seen._replace(cloud=cloud)
                if not cloud.refusal:
                    log.info("%s is %s", self._address, "closed" if closed else "open")
            elif decision.action == SCRUB and self._may_scrub:
                if scrub_run.run(entry, provider.version if provider else None).state not in (CLEAN, QUARANTINED):
                    raise StaleError("its scrub was cut short", "Wait for the next.")
                entry, after = self._look_at_host()
                # The provider as it was before the scrub, so that it opens only if nothing has claimed it since.
                seen = after._replace(cloud=seen.cloud)
                if entry.state not in (CLEAN, QUARANTINED):
                    raise StaleError("it has changed since its scrub", "Wait for the next look.")
            else:
                return decision._replace(entry=entry)
        raise AccelError("it does not come to rest", "See `accel-scrub history`.")
