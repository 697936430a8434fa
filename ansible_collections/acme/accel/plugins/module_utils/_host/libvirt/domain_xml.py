"""Which host devices a libvirt domain is defined with."""

from __future__ import annotations

from typing import NamedTuple
from xml.etree import ElementTree

from ..pci.sysfs import format_address

# Each of these names the host's address under <source>. An <address> beside that is the guest's.
_SOURCES = (
    "devices/hostdev[@type='pci']/source/address",
    "devices/interface[@type='hostdev']/source/address[@type='pci']",
    "devices/disk[@type='nvme']/source/address",
)


class Domain(NamedTuple):
    uuid: str
    addresses: frozenset[str]


def parse_domain(xml: str | bytes) -> Domain:
    root = ElementTree.fromstring(xml)
    addresses = frozenset(
        format_address(*(int(element.get(part, "0"), 0) for part in ("domain", "bus", "slot", "function")))
        for source in _SOURCES
        for element in root.iterfind(source)
    )
    return Domain(root.findtext("uuid", "").strip().lower(), addresses)
