"""One file for each family of cards. A family is recognised from its BMC, never declared."""

from __future__ import annotations

from ...errors import AccelError
from ..documents import Document, string
from .base import Family
from .bluefield import BlueField
from .ipu import IntelIpu
from .standard import StandardDpu

# The standard one last, because the others may be of its type too.
FAMILIES: list[type[Family]] = [BlueField, IntelIpu, StandardDpu]


def recognise(root: Document, system: Document) -> type[Family]:
    for family in FAMILIES:
        if family.recognises(root, system):
            return family
    raise AccelError(
        f"this BMC manages a {string(system, 'Model')}, which is not a supported card",
        "Give the address of the card's own BMC.",
    )
