"""libvirt's hook. It records and refuses, with the ledger alone, so that it works while the service is down."""

from __future__ import annotations

from ..errors import AccelError
from ..pci.domain_xml import Domain, parse_domain
from ..pci.sysfs import Function
from ..waiting import wait_for
from . import host
from .ledger import read_entries, transaction
from .lifecycle import ASSIGNED, DIRTY, LIBVIRT, SCRUBBING, in_boot, refusal

PROBE_PREFIX = "acme-accel-probe-"
PROBE_ANSWER = "the hook is in place"
SCRUB_WAIT = 300


def handle(name: str, operation: str, xml: bytes) -> None:
    if operation == "prepare":
        if name.startswith(PROBE_PREFIX):
            raise AccelError(PROBE_ANSWER, "This refusal is a test, and needs no action.")
        prepare(parse_domain(xml))
    elif operation == "release":
        release(parse_domain(xml))


def prepare(domain: Domain) -> None:
    wanted = sorted(domain.addresses & host.managed_addresses())
    if not wanted:
        return
    boot_id = host.boot_id()
    identities = {address: Function(address).identity for address in wanted}

    def no_scrub_is_due() -> bool:
        # Without Placement nothing else holds a domain back until its device is scrubbed.
        entries = [in_boot(entry, boot_id) for entry in read_entries().values() if entry.address in wanted]
        return not any(entry.owner == LIBVIRT and entry.state in (DIRTY, SCRUBBING) for entry in entries)

    wait_for(no_scrub_is_due, SCRUB_WAIT)
    # One transaction: a domain gets all of its devices or none, and of two domains only one wins.
    with transaction() as ledger:
        entries = ledger.entries()
        for address in wanted:
            if address not in entries:
                raise AccelError(f"{address} is managed, but is not in the ledger", "Rebaseline it.")
            entry = in_boot(entries[address], boot_id)
            reason = refusal(entry, domain.uuid, identities[address])
            if reason:
                raise AccelError(f"{address} {reason}", "See `accel-scrub status` on the host.")
            ledger.save(entry.given_to(domain.uuid, "its domain started", boot_id))


def release(domain: Domain) -> None:
    """This also fires on a reboot, and for a domain that was refused, so under Nova it only wakes the service."""
    if not host.managed_addresses():
        return
    try:
        with transaction() as ledger:
            for entry in ledger.entries().values():
                if (entry.owner, entry.state, entry.tenant) == (LIBVIRT, ASSIGNED, domain.uuid):
                    ledger.save(entry.becomes(DIRTY, "its domain stopped"))
    finally:
        host.wake_service()
