"""Takes a dirty device through one scrub, and records how that ended."""

from __future__ import annotations

from contextlib import closing
from functools import partial
from typing import Any

from .._host.pci import binding, loan
from .._host.pci.groups import BusyError
from .._host.pci.sysfs import Function, card_of
from ..errors import AccelError
from . import host, ledger, scrubbing
from .decision import Request, decide, scrubs
from .firmware import FirmwareError
from .job import Job
from .observation import observe
from .states import CLEAN, Entry


def require_possible(entry: Entry) -> None:
    """Raise, with the device untouched, where its scrub must wait. This asks nothing of the network."""
    function = Function(entry.address)
    if not function.exists():
        raise AccelError("it is not on the bus", "Refit it, or restart the host.")
    if function.responds:
        if not function.on_vfio:
            with host.working_on(entry.address):
                loan.take_back(function)
                # Not otherwise: an operator may have moved it, and be flashing it.
                if entry.tenant and not entry.held:
                    binding.retake(function)
        scrubbing.require_ready(entry, function)


def _record(address: str, request: Request, revision: int | None, certificate: dict[str, Any] | None = None) -> Entry:
    """With no `revision`, it goes on from whatever an operator or the gate has written meanwhile."""
    with ledger.transaction() as records:
        entries = records.entries()
        if address not in entries:
            raise ledger.LedgerError(f"{address} is not in it")
        entry = entries[address] if revision is None else entries[address]._replace(revision=revision)
        new = decide(entry, observe(address, entries, at_work=True), request).entry
        return records.save(new, certificate if new.state == CLEAN else None)


def run(entry: Entry, provider_version: str | None) -> Entry:
    address, function = entry.address, Function(entry.address)
    # A reset of one function can reach the others.
    with host.locked(card_of(address)):
        require_possible(entry)
        with host.working_on(address):
            if not function.responds:
                return _record(
                    address, partial(scrubs.fail, cause="it has left the bus. Restart the host."), entry.revision
                )
            loan.take_back(function)
            with closing(Job(function)) as job:
                # Opened first: a device that is busy has not failed, and stays dirty.
                job.open()
                entry = _record(address, scrubs.begin, entry.revision)
                # Whatever opened it before now is covered by this scrub.
                host.clear_mark(address)
                certificate = None
                ending: Request = partial(scrubs.succeed, provider_version=provider_version)
                try:
                    certificate = scrubbing.scrub(entry, job)
                except BusyError:
                    ending = scrubs.interrupt
                except (AccelError, OSError) as error:
                    ending = partial(scrubs.fail, cause=str(error), for_firmware=isinstance(error, FirmwareError))
            return _record(address, ending, None, certificate)
