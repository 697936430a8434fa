"""Where the inventory says that each server and card is, and which two are the same, however they are spelt."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ...module_utils._redfish.addresses import BmcAddress
from ...module_utils._redfish.signature import comparable
from ...module_utils.errors import AccelError

_STANDARD_PORTS = (None, 80, 443)
_LOOKUPS_AT_ONCE = 32

Resolved = Mapping[str, frozenset[str]]


class Place(NamedTuple):
    server: str
    card: str | None
    host: str
    port: int | None
    """None for the ports of HTTP and HTTPS, on both of which a BMC answers."""
    system: str | None
    serial: str | None

    def __str__(self) -> str:
        return f"{self.server}'s card {self.card}" if self.card else self.server


def _one_spelling(host: str) -> str:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return str(getattr(address, "ipv4_mapped", None) or address)
    return host.rstrip(".")


def place(server: str, card: str | None, address: object, serial: object) -> Place | None:
    """None for an address that cannot be used, which fails its own server."""
    try:
        parsed = BmcAddress.parse(address)
    except AccelError:
        return None
    parts = urlsplit(parsed.origin)
    port = None if parts.port in _STANDARD_PORTS else parts.port
    system = parsed.system and unquote(parsed.system).lower()
    return Place(server, card, _one_spelling(str(parts.hostname)), port, system, comparable(serial))


def _addresses(host: str) -> frozenset[str]:
    with suppress(OSError, UnicodeError):
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return frozenset(_one_spelling(str(each[4][0])) for each in found)
    return frozenset()


def resolve(places: Iterable[Place]) -> Resolved:
    hosts = list({each.host for each in places})
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as threads:
        return dict(zip(hosts, threads.map(_addresses, hosts)))


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def _share_a_bmc(one: Place, other: Place, resolved: Resolved) -> bool:
    if one.port != other.port:
        return False
    if one.host == other.host:
        return True
    # A proxy may serve many BMCs by name at one address. Each must report its serial number before a write.
    is_told_apart = _differ(one.serial, other.serial)
    return not is_told_apart and not resolved.get(one.host, frozenset()).isdisjoint(resolved.get(other.host, ()))


def _is_hosted(card: Place, places: Sequence[Place], resolved: Resolved) -> bool:
    own = (each for each in places if each.server == card.server and not each.card)
    return any(_share_a_bmc(card._replace(serial=None), each, resolved) for each in own)


def _what_is_shared(one: Place, other: Place, places: Sequence[Place], resolved: Resolved) -> str | None:
    is_alike = bool(one.card) == bool(other.card)
    if not _share_a_bmc(one, other, resolved):
        return "serial number" if is_alike and one.serial and one.serial == other.serial else None
    if _differ(one.system, other.system):
        return None
    if one.card and other.card:
        return None if _differ(one.serial, other.serial) else "BMC"
    # A DPU may be a system of its own server's BMC.
    return None if not is_alike and _is_hosted(one if one.card else other, places, resolved) else "BMC"


def clashes(own: Sequence[Place], others: Sequence[Place], resolved: Resolved) -> Iterator[AccelError]:
    """Of one server's places, with one another and with those of the other servers."""
    places = [*own, *others]
    for position, one in enumerate(own, start=1):
        found = ((other, _what_is_shared(one, other, places, resolved)) for other in places[position:])
        other, shared = next((each for each in found if each[1]), (None, None))
        if other:
            subject = f"its card {one.card}" if one.card else "it"
            apart = "its own `serial` or path" if one.card and other.card else "its path, /redfish/v1/Systems/ID"
            step = f", or where one BMC has several systems, give each {apart}" if shared == "BMC" else ""
            rival = f"its card {other.card}" if other.server == one.server else other
            yield AccelError(f"{subject} has the same {shared} as {rival}", f"Correct the entry that is wrong{step}.")
