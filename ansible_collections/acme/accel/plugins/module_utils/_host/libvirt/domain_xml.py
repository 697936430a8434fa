"""Which host devices a libvirt domain is defined with."""

from __future__ import annotations

import pyexpat
import re
from typing import NamedTuple

from ..pci.sysfs import format_address

_QEMUS_OWN = "http://libvirt.org/schemas/domain/qemu/1.0 "
# As QEMU takes one in `host=`, `sysfsdev=` and `nvme://`.
_IN_AN_ARGUMENT = r"(?:([0-9a-f]+):)?(?:0x)?([0-9a-f]+):(?:0x)?([0-9a-f]+)\.(?:0x)?([0-9a-f]+)"


class Domain(NamedTuple):
    uuid: str
    addresses: frozenset[str]


def _number(written: str) -> int:
    """As C reads it."""
    return int(written, 8 if written.isdecimal() and written.startswith("0") else 0)


def parse_domain(xml: str | bytes) -> Domain:
    """With expat itself, because ElementTree would take a tenth of the hook's time to import."""
    path: list[str] = []
    uuid: list[str] = []
    addresses = set()

    def begin(name: str, attributes: dict[str, str]) -> None:
        path.append(name)
        # Under any <source>, however deep, an address is the host's. Only PCI addresses have a slot.
        if path[1:2] == ["devices"] and path[-2:] == ["source", "address"] and "slot" in attributes:
            parts = (attributes.get(part, "0") for part in ("domain", "bus", "slot", "function"))
            addresses.add(format_address(*map(_number, parts)))
        elif name.startswith(_QEMUS_OWN) and path[1] != "metadata":
            for found in re.findall(_IN_AN_ARGUMENT, attributes.get("value", "").lower()):
                addresses.add(format_address(*(int(part or "0", 16) for part in found)))

    parser = pyexpat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = begin
    parser.EndElementHandler = lambda name: path.pop()
    parser.CharacterDataHandler = lambda text: uuid.append(text) if path[1:] == ["uuid"] else None
    parser.Parse(xml, True)
    return Domain("".join(uuid).strip().lower(), frozenset(addresses))
