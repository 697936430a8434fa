"""A BMC that keeps to the standard. Each other make overrides what it does differently."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ..documents import Document, dig, string
from ..stage import Stage, progress_of

if TYPE_CHECKING:
    from ..session import Session


class Make:
    image_schemes: tuple[str, ...] = ("http", "https", "nfs", "cifs", "smb")
    sends_boot_mode = False
    self_test_is_certain = False
    """It never says self-test while an OS runs, however long that reading lasts."""

    def __init__(self, session: Session, system: Document) -> None:
        self.session = session
        self.system = system

    def is_this(self) -> bool:
        return True

    def _is_branded(self, *names: str) -> bool:
        """By the service's vendor, or by its own extension."""
        root = self.session.root
        vendor = (string(root, "Vendor") or "").lower()
        return any(vendor.startswith(name.lower()) or dig(root, "Oem", name) is not None for name in names)

    @cached_property
    def manager(self) -> Document:
        return next(iter(self.session.members(self.system, "Links", "ManagedBy")), {})

    @property
    def may_say_setup(self) -> bool:
        """Whether there is hope that it shows a system in setup. It is no promise."""
        return progress_of(self.system) is not None

    def own_stage(self, system: Document) -> Stage:
        """Of a system that is on, where `BootProgress` does not tell."""
        return Stage.UNKNOWN

    @property
    def warm_resets(self) -> tuple[str, ...]:
        """The restarts that should leave the cards their power, best first."""
        return ("ForceRestart", "GracefulRestart")

    @property
    def false_targets(self) -> tuple[str, ...]:
        """The boot targets that it lists, and that do not lead where sushy thinks."""
        return ()

    def takes_images(self, drive: Document) -> bool:
        return True

    def require_bootable_drive(self) -> None:
        """Fail if an override to the CD would not boot the virtual one."""

    @property
    def hides_drives(self) -> bool:
        """It lists its drives only after `show_drives`."""
        return False

    def show_drives(self) -> None:
        """Only a make that hides them has anything to do."""
