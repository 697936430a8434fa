"""Looks at one device, and takes it as far towards "open" as is safe."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress

from .._host.libvirt import guests
from .._host.pci import binding, loan
from .._host.pci.holders import OpenNodes
from .._host.pci.sysfs import Function
from ..cloud.placement import CYBORGS_UNDER, Placement, Provider
from ..errors import AccelError
from . import hook_probe, host, ledger, scrubbing, states
from .job import Job
from .ledger import LedgerError, StaleError
from .states import ASSIGNED, CLEAN, CYBORG, DIRTY, LIBVIRT, QUARANTINED, SCRUBBING, Entry

# Deleting a stopped guest fires no hook, so its allocation is watched this often.
ALLOCATION_INTERVAL = 2

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, address: str, placement: Callable[[], Placement]) -> None:
        self._address = address
        self._function = Function(address)
        self._placement = placement
        self._last_obstacle: str | None = None
        self._times_enabled = self._function.number("enable")
        self._watched_provider: str | None = None
        self._watched_at = 0.0

    @property
    def is_waiting(self) -> bool:
        return self._last_obstacle is not None

    def glance(self) -> bool:
        """Whether a look is due early. This is cheap enough for several times a second."""
        # VFIO enables a device for as long as it is open, so this catches a hot-plug that ends before the next look.
        if self._function.number("enable") != self._times_enabled and not host.is_being_surveyed(self._address):
            host.usage_mark(self._address).touch()
            return True
        if self._watched_provider and time.monotonic() - self._watched_at >= ALLOCATION_INTERVAL:
            self._watched_at = time.monotonic()
            with suppress(AccelError, OSError):
                return not self._placement().is_allocated(self._watched_provider)
        return False

    def look(self) -> None:
        """Whatever cannot be read is a reason to wait, never to go on."""
        with host.device_lock(self._address):
            self._watched_provider, self._times_enabled = None, self._function.number("enable")
            try:
                self._note(self._advance())
            except StaleError:
                host.wake_service()
            except (AccelError, OSError) as error:
                with suppress(AccelError):
                    self._note(str(error))
            # A crash may have left it with a host driver, even if no scrub is due.
            with suppress(AccelError, OSError):
                loan.take_back(self._function)

    def _note(self, obstacle: str | None) -> None:
        if obstacle and obstacle != self._last_obstacle:
            log.warning("%s waits: %s", self._address, obstacle)
        self._last_obstacle = obstacle
        entry = self._entry()
        self._save(entry, entry._replace(waiting=obstacle))

    def _entry(self) -> Entry:
        entry = ledger.read_entries().get(self._address)
        if entry is None:
            raise LedgerError(f"{self._address} is not in it")
        return entry

    def _save(self, old: Entry, new: Entry) -> Entry:
        return old if new == old else ledger.save(new)

    def _advance(self) -> str | None:
        try:
            entry = self._entry()
            holders = OpenNodes().vfio_holders(self._function)
            # What the host's own driver has is not known to be clean.
            identity = self._function.identity if self._function.on_vfio else ""
            mark = host.usage_mark(self._address)
            seen = states.after_looking_at_host(entry, identity, holders, mark.exists(), host.boot_id())
            entry = self._save(entry, seen)
            if entry.state != CLEAN:
                mark.unlink(missing_ok=True)
        except LedgerError:
            self._close_without_ledger()
            raise
        if entry.state == ASSIGNED and not holders:
            # At once: the host should not have a tenant's data, and the tenant's next start needs it on VFIO.
            with suppress(AccelError, OSError):
                binding.retake(self._function)
        advance = self._advance_alone if entry.owner == LIBVIRT else self._advance_in_placement
        return advance(entry, bool(holders))

    def _close_without_ledger(self) -> None:
        name = host.marked_provider(self._address)
        if name:
            self._closed(self._provider(name))

    def _provider(self, name: str | None) -> Provider:
        if name and name.startswith(CYBORGS_UNDER):
            provider = self._placement().find_cyborgs(name.removeprefix(CYBORGS_UNDER), self._address)
            if provider is None:
                raise AccelError("Cyborg reports no provider for it", "Check cyborg-agent, and run acme.accel.protect.")
            return provider
        provider = self._placement().find(name or "")
        if provider is None:
            raise AccelError(f"Placement has no provider {name}", "Run acme.accel.register.")
        return provider

    def _closed(self, provider: Provider) -> Provider:
        if provider.closed:
            return provider
        self._placement().set_closed(provider, True)
        log.info("%s is closed", self._address)
        return self._provider(provider.name)

    def _advance_alone(self, entry: Entry, in_use: bool) -> str | None:
        # The hook records a release, unless the disk is full just then.
        if (
            entry.state == ASSIGNED
            and entry.ends_with_its_domain
            and not in_use
            and entry.tenant not in guests.running_uuids()
        ):
            entry = self._save(entry, entry.becomes(DIRTY, "its domain stopped"))
        if entry.state == DIRTY:
            entry = self._scrub(entry, None)
        if entry.state == CLEAN and not entry.held:
            self._offer(entry, None)
        else:
            self._save(entry, entry._replace(offered=False))
        return None

    def _advance_in_placement(self, entry: Entry, in_use: bool) -> str | None:
        provider = self._provider(entry.provider)
        entry = self._save(entry, states.after_looking_at_placement(entry, provider))
        if not states.may_be_open(entry, provider):
            provider = self._closed(provider)
            entry = self._save(entry, entry._replace(offered=False))
        if not provider.adopted and entry.owner == CYBORG:
            return "its provider is new, and lacks its entry's trait. Run acme.accel.protect."
        if not provider.adopted:
            return "Nova has not adopted its provider with one_time_use. Run acme.accel.register."
        if entry.state in (ASSIGNED, DIRTY):
            if provider.consumers or in_use:
                self._watched_provider = None if in_use else provider.uuid
                return None if entry.state == ASSIGNED else "it is allocated, although it is dirty"
            claim = self._claim(entry, provider)
            if claim:
                return claim
            if entry.state == ASSIGNED:
                entry = self._save(entry, entry.becomes(DIRTY, "its tenant has gone"))
            entry = self._scrub(entry, provider.version)
        if states.may_be_open(entry, provider):
            self._offer(entry, provider)
        return None

    def _claim(self, entry: Entry, provider: Provider) -> str | None:
        tenant = entry.tenant if entry.state == ASSIGNED else None
        allocated = tenant is not None and self._placement().has_allocation_in_tree(tenant, provider.root)
        return states.claim_in_libvirt(entry, guests.list_guests(), allocated)

    def _scrub(self, entry: Entry, provider_version: str | None) -> Entry:
        if not self._function.exists():
            raise AccelError("it is not on the bus", "Refit it, or restart the host.")
        if not self._function.responds:
            return self._save(entry, entry.becomes(QUARANTINED, "it has left the bus. Restart the host."))
        loan.take_back(self._function)
        # Not otherwise: an operator may have moved it, and be flashing it.
        if entry.tenant and not entry.held:
            binding.retake(self._function)
        if entry.needs_consent:
            raise AccelError(
                "it is a drive that has never been scrubbed, and may hold data",
                "To erase it, run acme.accel.protect with -e accel_erase=SERVER:drives.",
            )
        scrubbing.require_ready(entry, self._function)
        try:
            with closing(Job(self._function)) as job:
                # Opened first: a device that is busy has not failed, and stays dirty.
                job.open()
                entry = self._save(entry, entry.becomes(SCRUBBING, entry.reason, attempts=entry.attempts + 1))
                try:
                    certificate = scrubbing.scrub(entry, job)
                except (AccelError, OSError) as error:
                    return ledger.save(self._entry().becomes(QUARANTINED, str(error)))
        finally:
            self._times_enabled = self._function.number("enable")
        # Read again, because an operator may have put it on hold meanwhile.
        clean = self._entry().becomes(
            CLEAN, "scrubbed", tenant=None, attempts=0, boot_id=host.boot_id(), provider_version=provider_version
        )
        return ledger.save(clean, certificate)

    def _offer(self, entry: Entry, provider: Provider | None) -> None:
        try:
            hook_probe.require_hook(is_open=entry.offered and not (provider and provider.closed))
        except (AccelError, OSError):
            if provider:
                self._closed(provider)
            self._save(entry, entry._replace(offered=False))
            raise
        if provider and provider.closed and not provider.consumers:
            # With the generation from before the scrub: if anything has claimed it since, this fails.
            self._placement().set_closed(provider, False)
            log.info("%s is open", self._address)
        self._save(entry, entry._replace(offered=True))
