"""The makes of server BMC. A new one is a file here, and an entry in MAKES."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..documents import Document
from .ami import Ami
from .bluefield import BlueFieldBmc
from .idrac import Idrac
from .ilo import Ilo
from .openbmc import OpenBmc
from .standard import Make
from .supermicro import Supermicro
from .xcc import Xcc

if TYPE_CHECKING:
    from ..session import Session

# AMI and OpenBMC are sold under other makers' names, so each comes before those that resell it.
MAKES = (Ami, Idrac, Ilo, Xcc, BlueFieldBmc, OpenBmc, Supermicro)


def recognise(session: Session, system: Document) -> Make:
    candidates = (kind(session, system) for kind in MAKES)
    return next((make for make in candidates if make.is_this()), Make(session, system))
