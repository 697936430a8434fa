"""libvirt's domains, running or not. Never call this from a hook: libvirt would deadlock."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .. import commands
from .domain_xml import parse_domain

VIRSH = ("virsh", "--quiet", "--connect", "qemu:///system")


@dataclass(frozen=True)
class Guest:
    uuid: str
    running: bool
    addresses: frozenset[str]
    """What it has now, and what it would get at its next start."""


def libvirt_is_installed() -> bool:
    return commands.exists(VIRSH[0])


def list_guests() -> list[Guest]:
    uuids = commands.output(*VIRSH, "list", "--all", "--uuid").split()
    if not uuids:
        return []
    running = commands.output(*VIRSH, "list", "--uuid").split()
    guests = []
    for uuid in uuids:
        both = commands.output(*VIRSH, f"dumpxml {uuid}; dumpxml --inactive {uuid}")
        definitions = [parse_domain(xml) for xml in re.split(r"(?m)^(?=<domain )", both) if xml.strip()]
        guests.append(Guest(uuid, uuid in running, frozenset().union(*(each.addresses for each in definitions))))
    return guests
