"""libvirt's hook. It records and refuses, with the ledger alone, so that it works while the service is down."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial

from .._host.libvirt.domain_xml import Domain, parse_domain
from .._host.pci import groups
from .._host.pci.sysfs import Function, card_of
from ..errors import AccelError
from ..waiting import wait_for
from . import host, ledger
from .decision import decide, domains
from .decision.actions import NOTHING, WAIT
from .gate import client as gate
from .observation import observe, observing
from .states import Entry

PROBE_PREFIX = "acme-accel-probe-"
PROBE_FILE = "probe"
SCRUB_WAIT, VFIO_WAIT, GATE_WAIT = 300, 20, 10
_SEE_STATUS = "See `accel-scrub status` on the host."


def probe_answer(name: str) -> str:
    """Tells the host's own files from a container's files of the same names."""
    found = [path.stat() for path in (host.MANAGED, host.LEDGER.parent, host.LEDGER)]
    return " ".join([name, *(f"{each.st_dev}:{each.st_ino}" for each in found)])


def handle(name: str, operation: str, xml: bytes) -> None:
    if operation == "prepare":
        if name.startswith(PROBE_PREFIX):
            with ledger.transaction():
                host.runtime_file(PROBE_FILE).write_text(probe_answer(name))
            raise AccelError("the hook is in place", "This refusal is a test, and needs no action.")
        prepare(parse_domain(xml))
    elif operation == "release" and not name.startswith(PROBE_PREFIX):
        release(parse_domain(xml))


def _tenancies(domain: Domain, entries: dict[str, Entry]) -> list[str]:
    return [address for address, entry in entries.items() if entry.is_with(domain.uuid)]


def _hand_over(domain: Domain, wanted: list[str], may_wait: bool) -> dict[str, Entry] | None:
    """One transaction: a domain gets all of its devices or none, and of two domains only one wins.

    Returns the entries that it got, as they were, or None if it should wait.
    """
    with ExitStack() as observations, ledger.transaction() as records:
        entries = records.entries()
        for address in set(wanted) - entries.keys():
            raise AccelError(f"{address} is managed, but is not in the ledger", "Rebaseline it.")
        decisions = []
        for address in sorted({*wanted, *_tenancies(domain, entries)}):
            names_it, names_its_card = address in domain.addresses, address in wanted
            start = partial(domains.start, domain=domain.uuid, names_it=names_it, names_its_card=names_its_card)
            seen = observations.enter_context(observing(address, entries))
            decisions.append(decide(entries[address], seen, start))
        for entry, action, why in sorted(decisions, key=lambda decision: decision.action == WAIT):
            if action == WAIT and may_wait:
                return None
            if action != NOTHING:
                raise AccelError(f"{entry.address} {why}", _SEE_STATUS)
        granted = [entry for entry, _, _ in decisions if entry.expected and entry.tenant == domain.uuid]
        for entry in granted:
            records.save(entry)
    return {entry.address: entries[entry.address] for entry in granted}


def _break_lock(function: Function) -> None:
    """For when systemd keeps a lock and no service comes to lift it. A group that is made anew is free."""
    from .._host.pci import drivers
    from .._host.pci.holders import OpenNodes

    with host.working_on(function.address):
        # An unbind would pull it out of a guest.
        if not OpenNodes().vfio_holders(function):
            drivers.renew_group(function)


def _unlock(granted: dict[str, Entry]) -> None:
    functions = [Function(address) for address in granted]
    for function in functions:
        groups.pin(function)
    # The gate may be about to lock what it has on record as a stopped tenant's, even if that is free just now.
    if any(entry.must_be_locked for entry in granted.values()) or any(map(groups.is_busy, functions)):
        has_answered = gate.settle(GATE_WAIT, *granted)
        for function in functions:
            if not has_answered and groups.is_busy(function):
                _break_lock(function)
            if not gate.await_free(function):
                raise AccelError(f"{function.address} is still locked, or something else has it open", _SEE_STATUS)


def _has_tenancies(domain: Domain) -> bool:
    """A damaged ledger refuses only the domains that name a managed device."""
    try:
        return bool(_tenancies(domain, ledger.read_entries()))
    except AccelError:
        return False


def prepare(domain: Domain) -> None:
    cards = set(map(card_of, domain.addresses))
    wanted = sorted(address for address in host.managed_addresses() if card_of(address) in cards)
    if not (wanted or _has_tenancies(domain)):
        return
    # The service may still be taking back what libvirt gave to the host before it was enrolled.
    wait_for(lambda: all(Function(address).on_vfio for address in wanted), VFIO_WAIT)
    granted = None

    def is_granted(may_wait: bool = True) -> bool:
        nonlocal granted
        granted = _hand_over(domain, wanted, may_wait)
        return granted is not None

    if not wait_for(is_granted, SCRUB_WAIT, longest_pause=1):
        is_granted(may_wait=False)
    _unlock(granted or {})


def release(domain: Domain) -> None:
    if not host.managed_addresses():
        return
    try:
        with ledger.transaction() as records:
            entries = records.entries()
            tenancies = _tenancies(domain, entries)
            for address in tenancies:
                seen = observe(address, entries, at_work=False)
                stopped = decide(entries[address], seen, partial(domains.stop, domain=domain.uuid)).entry
                if stopped != entries[address]:
                    records.save(stopped)
        if tenancies:
            gate.settle(GATE_WAIT, *tenancies)
    finally:
        host.wake_service()
