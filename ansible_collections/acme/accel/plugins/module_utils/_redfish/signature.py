"""What a system says that it is, by which two addresses are known to lead to the same one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from .documents import Document, canonical, link, string

if TYPE_CHECKING:
    from .session import Session

# What firmware has where its maker filled nothing in. Many systems share each.
_PLACEHOLDER = re.compile(
    r"[0F -]*|0?1234567890?|N/?A|NONE|UNKNOWN|NOT .*|TO BE FILLED.*|DEFAULT STRING|SYSTEM SERIAL NUMBER"
    r"|03000200-0400-0500-0006-000700080009"
)


def comparable(serial: object) -> str | None:
    """One spelling of a serial number or a UUID. None for one that tells no system from another."""
    spelt = "" if serial is None else str(serial).strip().upper()
    return None if _PLACEHOLDER.fullmatch(spelt) else spelt


class Signature(NamedTuple):
    """All of it must agree: the nodes of one chassis may have the same serial number."""

    path: str
    serial: str | None
    uuid: str | None

    def __str__(self) -> str:
        return f"serial number {self.serial}" if self.serial else f"UUID {self.uuid}"


def signature_of(session: Session, system: Document) -> Signature | None:
    serial = comparable(string(system, "SerialNumber"))
    # An IPU has a UUID only at its root.
    uuid = comparable(string(system, "UUID")) or comparable(string(session.root, "UUID"))
    return Signature(canonical(str(link(system))).lower(), serial, uuid) if serial or uuid else None
