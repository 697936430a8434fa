"""libvirt's domains, as the service's processes last read them. One reading serves all devices."""

from __future__ import annotations

import time

from .._host.libvirt import guests, libvirt_daemon
from .._host.libvirt.guests import Guest
from . import host


def recall(lasts: float) -> list[Guest]:
    """Read again after each wake, or after so many seconds. An idle libvirt has changed nothing, and is left asleep."""
    with host.shared_note("domains", str(host.last_wake())) as note:
        if not note or (time.monotonic() - note["at"] > lasts and libvirt_daemon.pid()):
            read_at, found = time.monotonic(), guests.list_guests()
            note.update(
                at=read_at, domains=[[each.uuid, each.running, sorted(each.addresses), each.paused] for each in found]
            )
        return [Guest(uuid, running, frozenset(named), paused) for uuid, running, named, paused in note["domains"]]
