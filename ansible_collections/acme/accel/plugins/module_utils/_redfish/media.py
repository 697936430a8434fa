"""A system's virtual CD drive."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from ..errors import AccelError
from ..waiting import wait_for
from .documents import Document, action, array, dig, link, string
from .for_sushy import as_sushy_sees
from .patience import until_done
from .systems import is_dpu

if TYPE_CHECKING:
    from requests import Response

    from .makes.standard import Make


_NEEDED = {"@odata.id", "Actions"}


class Drive:
    def __init__(self, make: Make, timeout: int) -> None:
        self._make = make
        self._session = make.session
        self._timeout = timeout
        self.has_changed = False
        """For good: it has ejected an image that was not its own, or turned remote media on."""
        self._has_inserted = False

    def _first_of(self, owner: Document) -> Document | None:
        drives = [
            drive
            for drive in self._session.members(owner, "VirtualMedia")
            if {"CD", "DVD"} & set(map(str, array(drive, "MediaTypes"))) and self._make.takes_images(drive)
        ]
        # By name, because some list first a drive that they do not boot from.
        return min(drives, key=lambda drive: str(link(drive)), default=None)

    def _find(self) -> Document | None:
        system = self._make.system
        drive = self._first_of(system)
        # A DPU shares its manager with its host, and the manager's drive is the host's.
        return drive if drive or is_dpu(system) else self._first_of(self._make.manager)

    @cached_property
    def _drive(self) -> Document | None:
        return self._find()

    def _read(self) -> Document | None:
        return self._session.get(str(link(self._drive))) if self._drive else None

    @property
    def is_empty(self) -> bool:
        return not dig(self._read(), "Inserted")

    def holds(self, image: str | None) -> bool:
        drive = self._read() if image else None
        if not image or not dig(drive, "Inserted"):
            return False
        # Some keep only the file's name, and a URL's signature changes from run to run.
        shown = (string(drive, "Image") or string(drive, "ImageName") or "").partition("?")[0]
        return unquote(shown) in map(unquote, (image.partition("?")[0], urlsplit(image).path.split("/")[-1]))

    def require(self) -> Document:
        if self._drive is None:
            raise AccelError("its BMC offers no virtual CD drive for it", "Check the licence, or leave the image out.")
        return self._drive

    def require_for(self, image: str, may_write: bool) -> None:
        """That there is a drive which could boot `image`."""
        self._make.require_bootable_drive()
        if urlsplit(image).scheme not in self._make.image_schemes:
            schemes = " or ".join(self._make.image_schemes)
            raise AccelError(f"its BMC fetches an image only over {schemes}", "Serve the image that way.")
        if self._drive is None and self._make.hides_drives:
            if not may_write:
                raise AccelError(
                    "its BMC has remote media turned off, so check mode cannot tell whether it has a virtual CD drive",
                    "Turn it on, or run without check mode, which does so.",
                )
            self._make.show_drives()
            self.has_changed = True
            wait_for(self._find, self._timeout)
            del self._drive
        self.require()

    def _change(self, change: Callable[[Any], None], is_done: Callable[[], bool]) -> bool:
        from sushy.resources.manager.virtual_media import VirtualMedia

        def send() -> None:
            # Read anew, because some offer only the action that fits the moment.
            drive = self._session.get(str(link(self.require())))
            with as_sushy_sees(VirtualMedia, self._session, {key: drive[key] for key in drive.keys() & _NEEDED}) as own:
                change(own)

        until_done(send, is_done)
        return wait_for(is_done, self._timeout)

    def eject(self) -> None:
        # An iDRAC refuses to eject nothing.
        if not self.is_empty:
            self.has_changed |= not self._has_inserted
            if not self._change(lambda drive: drive.eject_media(), lambda: self.is_empty):
                raise AccelError("the BMC did not eject its image", "Eject it by hand, and run again.")

    def start_insert(self, image: str, **parameters: Any) -> Response:
        return self._session.post(action(self.require(), "VirtualMedia.InsertMedia"), {"Image": image, **parameters})

    def load(self, image: str) -> None:
        """In place of whatever is there, which may be the same file under a signature that has expired."""
        self.eject()
        self._has_inserted = True
        if not self._change(lambda drive: drive.insert_media(image), lambda: self.holds(image)):
            raise AccelError(f"the BMC did not insert {image}", "Check that it can reach that URL.")
