"""What every family of cards provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...errors import AccelError
from ..documents import Document, string
from ..identity import Identity
from ..probe import Probe
from ..tasks import UpdateTasks

if TYPE_CHECKING:
    from ..session import Session

DPU_MODE, NIC_MODE = MODES = ("dpu", "nic")


@dataclass(frozen=True)
class CardState:
    progress: str | None
    booted: bool
    healthy: bool
    os_runs: bool | None = None
    """By its BMC's word, or None where that does not tell."""
    answers: bool | None = None
    """None where no probe was tried."""
    version: str | None = None
    versioned: bool = False
    """It can report a version at all."""
    mode: str | None = None
    transfer: str | None = None
    """How far the image has got, while it is on its way."""
    staged: bool = False
    """The image is on its way or has arrived, and the card is yet to be restarted into it."""
    installing: bool = False
    """The image has arrived, and the card may not show it yet."""
    leftovers: bool = False
    """The installer is still inserted."""
    failure: str | None = None
    """Why the install that was asked about failed."""
    has_kept_power: bool = False
    """It has not lost power since an image arrived."""

    @property
    def transferring(self) -> bool:
        return self.transfer is not None


class Family(ABC):
    def __init__(
        self, session: Session, system: Document, image: str | None, probe: Probe | None, timeout: int
    ) -> None:
        self.session = session
        self.system = system
        self.image = image
        self.probe = probe
        self.timeout = timeout
        self.tasks = UpdateTasks(session)
        self.serial = string(system, "SerialNumber")

    @property
    def uuids(self) -> list[str]:
        """What stands in for a serial number."""
        return list(filter(None, [string(self.system, "UUID")]))

    def __str__(self) -> str:
        return str(Identity(self.session, self.system))

    @staticmethod
    @abstractmethod
    def recognises(root: Document, system: Document) -> bool: ...

    @abstractmethod
    def read(self, task: str | None) -> CardState: ...

    def is_up(self) -> bool:
        """Whether it is booted and healthy. A family that can tell in fewer requests overrides this."""
        state = self.read(None)
        return state.booted and state.healthy

    @abstractmethod
    def install(self) -> str | None:
        """Start sending the image, and return the path of the task, if there is one."""

    def require_visible_boot(self) -> None:  # noqa: B027
        """Fail if nothing would show whether it has finished booting."""

    def check_installable(self) -> None:  # noqa: B027
        """Fail, before any write, if `install` could not work."""

    def boot_staged(self) -> None:  # noqa: B027
        """For a family that stages its image: restart the card into it."""

    def tidy(self) -> None:  # noqa: B027
        """Put away an installer, and give back whatever was taken for the install."""

    def nic_firmware(self) -> str | None:
        """For a family whose image also holds that: the version that runs."""
        return None

    def left_behind(self) -> str | None:
        """What an earlier run may have taken for its install, and only that run could know to give back."""
        return None

    def set_mode(self, mode: str) -> None:
        """Ask for a mode, which takes effect at the server's next power cycle."""
        raise AccelError(f"this card has no {mode} mode", "Leave `mode` out.")


def is_healthy(system: Document) -> bool:
    return string(system, "Status", "Health") in ("OK", None)
