"""Looks at one device, and takes it as far towards "open" as is safe."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..cloud.placement import Placement, Provider
from ..errors import AccelError
from ..pci import guests, vfio
from ..pci.holders import OpenNodes
from ..pci.sysfs import Function
from . import hook_probe, host, ledger, lifecycle, scrubbing
from .ledger import LedgerError, StaleError
from .lifecycle import ASSIGNED, CLEAN, DIRTY, NOVA, QUARANTINED, SCRUBBING, Entry

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, address: str, placement: Callable[[], Placement]) -> None:
        self._address = address
        self._function = Function(address)
        self._placement = placement
        self._reloaded_libvirt = False
        self._last_obstacle: str | None = None

    def look(self) -> None:
        """Whatever cannot be read is a reason to wait, never to go on."""
        with host.device_lock(self._address):
            try:
                self._note(self._advance())
            except StaleError:
                host.wake_service()
            except (AccelError, OSError) as error:
                with suppress(AccelError):
                    self._note(str(error))

    def _note(self, obstacle: str | None) -> None:
        if obstacle and obstacle != self._last_obstacle:
            log.warning("%s waits: %s", self._address, obstacle)
        self._last_obstacle = obstacle
        entry = self._entry()
        self._save(entry, replace(entry, waiting=obstacle))

    def _entry(self) -> Entry:
        entry = ledger.read_entries().get(self._address)
        if entry is None:
            raise LedgerError(f"{self._address} is not in it")
        return entry

    def _save(self, old: Entry, new: Entry) -> Entry:
        if new == old:
            return old
        saved = ledger.save(new)
        if new.state != old.state:
            log.info("%s is %s: %s", self._address, new.state, new.reason)
        return saved

    def _advance(self) -> str | None:
        try:
            entry = self._entry()
            holders = OpenNodes().vfio_holders(self._function)
            # What the host's own driver has is not known to be clean.
            identity = self._function.identity if self._function.on_vfio else ""
            seen = lifecycle.after_looking_at_host(entry, identity, holders, host.boot_id())
            entry = self._save(entry, seen)
        except LedgerError:
            self._close_without_ledger()
            raise
        return self._advance_under_nova(entry, bool(holders)) if entry.owner == NOVA else self._advance_alone(entry)

    def _close_without_ledger(self) -> None:
        name = host.marked_provider(self._address)
        if name:
            self._closed(self._provider(name))

    def _provider(self, name: str | None) -> Provider:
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

    def _advance_alone(self, entry: Entry) -> str | None:
        if entry.state == DIRTY:
            entry = self._scrub(entry, None)
        offered = entry.state == CLEAN and not entry.held
        if offered and not entry.offered:
            self._require_hook()
        self._save(entry, replace(entry, offered=offered))
        return None

    def _advance_under_nova(self, entry: Entry, in_use: bool) -> str | None:
        provider = self._provider(entry.provider)
        entry = self._save(entry, lifecycle.after_looking_at_placement(entry, provider))
        if not lifecycle.may_be_open(entry, provider):
            provider = self._closed(provider)
            entry = self._save(entry, replace(entry, offered=False))
        if not provider.adopted:
            return "Nova has not adopted its provider with one_time_use. Run acme.accel.register."
        if entry.state in (ASSIGNED, DIRTY):
            if provider.consumers or in_use:
                return None if entry.state == ASSIGNED else "it is allocated, although it is dirty"
            claim = self._claim(entry, provider)
            if claim:
                return claim
            if entry.state == ASSIGNED:
                entry = self._save(entry, entry.becomes(DIRTY, "its tenant has gone"))
            entry = self._scrub(entry, provider.version)
        if lifecycle.may_be_open(entry, provider):
            self._offer(entry, provider)
        return None

    def _claim(self, entry: Entry, provider: Provider) -> str | None:
        tenant = entry.tenant if entry.state == ASSIGNED else None
        allocated = tenant is not None and self._placement().has_allocation_in_tree(tenant, provider.root)
        return lifecycle.claim_in_libvirt(entry, guests.list_guests(), allocated)

    def _scrub(self, entry: Entry, provider_version: str | None) -> Entry:
        if not self._function.exists():
            raise AccelError("it is not on the bus", "Refit it, or restart the host.")
        # Opened first: a device that is busy has not failed, and stays dirty.
        with vfio.open_device(self._function) as device:
            entry = self._save(entry, entry.becomes(SCRUBBING, entry.reason, attempts=entry.attempts + 1))
            try:
                certificate = scrubbing.scrub(entry, device)
            except (AccelError, OSError) as error:
                return self._save(entry, self._entry().becomes(QUARANTINED, str(error)))
        # Read again, because an operator may have put it on hold meanwhile.
        clean = self._entry().becomes(
            CLEAN, "scrubbed", tenant=None, attempts=0, boot_id=host.boot_id(), provider_version=provider_version
        )
        entry = ledger.save(clean, certificate)
        log.info("%s is clean", self._address)
        return entry

    def _offer(self, entry: Entry, provider: Provider) -> None:
        if provider.closed and not provider.consumers:
            self._require_hook()
            # With the generation from before the scrub: if anything has claimed it since, this fails.
            self._placement().set_closed(provider, False)
            log.info("%s is open", self._address)
        self._save(entry, replace(entry, offered=True))

    def _require_hook(self) -> None:
        if hook_probe.hook_is_called():
            return
        if not self._reloaded_libvirt:
            self._reloaded_libvirt = True
            hook_probe.reload_libvirt()
            if hook_probe.hook_is_called():
                return
        raise AccelError(f"libvirt does not call {host.HOOK}", "Run acme.accel.protect, and see libvirt's log.")
