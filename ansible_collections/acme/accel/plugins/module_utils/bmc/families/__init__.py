"""One file for each family of cards. A family is recognised from its BMC, never declared."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...errors import AccelError
from ..discovery import find_system
from ..documents import string
from .base import Family
from .bluefield import BlueField

if TYPE_CHECKING:
    from ..session import Session

FAMILIES: list[type[Family]] = [BlueField]


def recognise(session: Session, image: str | None, timeout: int) -> Family:
    system = find_system(session)
    for family in FAMILIES:
        if family.recognises(session.root, system):
            return family(session, system, image, timeout)
    raise AccelError(
        f"the BMC at {session.address.origin} manages a {string(system, 'Model')}, which is not a supported card",
        "Give the address of the card's own BMC.",
    )
