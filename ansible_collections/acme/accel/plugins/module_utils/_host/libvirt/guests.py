"""libvirt's domains, running or not. Never call this from a hook: libvirt would deadlock."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

from ... import commands
from ...errors import AccelError
from ..pci.sysfs import card_of
from . import libvirt_daemon
from .domain_xml import parse_domain


@dataclass(frozen=True)
class Guest:
    uuid: str
    running: bool
    addresses: frozenset[str]
    """What it has now, and what it would get at its next start."""

    def has_card_of(self, address: str) -> bool:
        return card_of(address) in map(card_of, self.addresses)


def list_guests() -> list[Guest]:
    # A domain may be undefined between the listing and its reading, as in every hard reboot.
    with suppress(AccelError):
        return _list_guests()
    return _list_guests()


def _list_guests() -> list[Guest]:
    virsh = libvirt_daemon.virsh()
    uuids = commands.output(*virsh, "list", "--all", "--uuid").split()
    if not uuids:
        return []
    # A domain counts from before its `prepare` hook.
    running = commands.output(*virsh, "list", "--uuid").split()
    guests = []
    for uuid in uuids:
        both = commands.output(*virsh, f"dumpxml {uuid}; dumpxml --inactive {uuid}")
        definitions = [parse_domain(xml) for xml in re.split(r"(?m)^(?=<domain )", both) if xml.strip()]
        guests.append(Guest(uuid, uuid in running, frozenset().union(*(each.addresses for each in definitions))))
    return guests
