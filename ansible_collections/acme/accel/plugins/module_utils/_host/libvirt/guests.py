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
    paused: bool = False
    """It counts as running, but may still be loading its memory."""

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
    paused = commands.output(*virsh, "list", "--uuid", "--state-paused").split() if running else []
    # In one process, however many domains there are.
    dump = commands.output(*virsh, "; ".join(f"dumpxml {uuid}; dumpxml --inactive {uuid}" for uuid in uuids))
    definitions = [parse_domain(xml) for xml in re.split(r"(?m)^(?=<domain )", dump) if xml.strip()]
    if [each.uuid for each in definitions] != [uuid for uuid in uuids for _ in range(2)]:
        raise AccelError("libvirt's domains changed while they were read", "Try again.")
    return [
        Guest(now.uuid, now.uuid in running, now.addresses | later.addresses, now.uuid in paused)
        for now, later in zip(definitions[::2], definitions[1::2])
    ]
