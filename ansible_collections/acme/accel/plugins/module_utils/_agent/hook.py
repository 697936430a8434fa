"""libvirt's hook. It records and refuses, with the ledger alone, so that it works while the service is down."""

from __future__ import annotations

from .._host.libvirt.domain_xml import Domain, parse_domain
from .._host.pci.sysfs import Function
from ..errors import AccelError
from ..waiting import wait_for
from . import host
from .ledger import transaction
from .states import ASSIGNED, CLEAN, DIRTY, LIBVIRT, SCRUBBING, Entry, in_boot, refusal

PROBE_PREFIX = "acme-accel-probe-"
PROBE_FILE = "probe"
SCRUB_WAIT, VFIO_WAIT = 300, 20


def probe_answer(name: str) -> str:
    """Tells the host's own files from a container's files of the same names."""
    found = [path.stat() for path in (host.MANAGED, host.LEDGER.parent, host.LEDGER)]
    return " ".join([name, *(f"{each.st_dev}:{each.st_ino}" for each in found)])


def handle(name: str, operation: str, xml: bytes) -> None:
    if operation == "prepare":
        if name.startswith(PROBE_PREFIX):
            with transaction():
                host.runtime_file(PROBE_FILE).write_text(probe_answer(name))
            raise AccelError("the hook is in place", "This refusal is a test, and needs no action.")
        prepare(parse_domain(xml))
    elif operation == "release" and not name.startswith(PROBE_PREFIX):
        release(parse_domain(xml))


def _doubt(entry: Entry) -> str | None:
    """What the ledger does not show yet."""
    if entry.state == CLEAN and not entry.held and host.usage_mark(entry.address).exists():
        return "has been opened since its scrub"
    return "is being rebaselined" if host.is_being_surveyed(entry.address) else None


def _will_be_ready(entry: Entry) -> bool:
    # Without Placement nothing else holds a domain back until its device is scrubbed.
    scrub_is_due = entry.owner == LIBVIRT and entry.state in (DIRTY, SCRUBBING) and not entry.needs_consent
    return scrub_is_due or _doubt(entry) is not None


def _hand_over(domain: Domain, wanted: list[str], may_wait: bool) -> bool:
    """One transaction: a domain gets all of its devices or none, and of two domains only one wins."""
    boot_id = host.boot_id()
    with transaction() as ledger:
        entries = {address: in_boot(entry, boot_id) for address, entry in ledger.entries(*wanted).items()}
        for address in wanted:
            if address not in entries:
                raise AccelError(f"{address} is managed, but is not in the ledger", "Rebaseline it.")
            if may_wait and _will_be_ready(entries[address]):
                return False
        for address in wanted:
            reason = refusal(entries[address], domain.uuid, Function(address).identity) or _doubt(entries[address])
            if reason:
                raise AccelError(f"{address} {reason}", "See `accel-scrub status` on the host.")
            ledger.save(entries[address].given_to(domain.uuid, "its domain started", boot_id))
    return True


def prepare(domain: Domain) -> None:
    wanted = sorted(domain.addresses & host.managed_addresses())
    # In a hard reboot, the service may still be taking back what libvirt gave to the host a moment ago.
    wait_for(lambda: all(Function(address).on_vfio for address in wanted), VFIO_WAIT)
    if wanted and not wait_for(lambda: _hand_over(domain, wanted, may_wait=True), SCRUB_WAIT):
        _hand_over(domain, wanted, may_wait=False)


def release(domain: Domain) -> None:
    """This also fires on a reboot, and for a domain that was refused, so under Nova it only wakes the service."""
    if not host.managed_addresses():
        return
    try:
        with transaction() as ledger:
            for entry in ledger.entries().values():
                if entry.ends_with_its_domain and (entry.state, entry.tenant) == (ASSIGNED, domain.uuid):
                    ledger.save(entry.becomes(DIRTY, "its domain stopped"))
    finally:
        host.wake_service()
