"""A system's virtual CD drive."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..errors import AccelError
from ..waiting import wait_for
from .documents import Document, action, array, dig, link, string
from .systems import is_dpu

if TYPE_CHECKING:
    from requests import Response

    from .session import Session


class Drive:
    def __init__(self, session: Session, system: Document, timeout: int) -> None:
        self._session = session
        self._system = system
        self._timeout = timeout

    def _first_of(self, owner: Document) -> Document | None:
        drives = self._session.members(owner, "VirtualMedia")
        return next((drive for drive in drives if {"CD", "DVD"} & set(map(str, array(drive, "MediaTypes")))), None)

    @cached_property
    def _drive(self) -> Document | None:
        drive = self._first_of(self._system)
        # A DPU shares its manager with its host, and the manager's drive is the host's.
        if drive or is_dpu(self._system):
            return drive
        managers = self._session.members(self._system, "Links", "ManagedBy")
        return next(filter(None, map(self._first_of, managers)), None)

    def _read(self) -> Document | None:
        return self._session.get(str(link(self._drive))) if self._drive else None

    def holds(self, image: str | None) -> bool:
        drive = self._read() if image else None
        if not image or not dig(drive, "Inserted"):
            return False
        # Some keep only the file's name.
        return (string(drive, "Image") or string(drive, "ImageName")) in (image, urlsplit(image).path.split("/")[-1])

    def require(self) -> Document:
        if self._drive is None:
            raise AccelError("its BMC offers no virtual CD drive for it", "Check the licence, or leave the image out.")
        return self._drive

    def eject(self) -> None:
        # An iDRAC refuses to eject nothing, and to eject without a body.
        drive = self._read()
        if drive and drive.get("Inserted"):
            self._session.post(action(drive, "VirtualMedia.EjectMedia"), {})
            if not wait_for(lambda: not dig(self._read(), "Inserted"), self._timeout):
                raise AccelError("the BMC did not eject its image", "Eject it by hand, and run again.")

    def start_insert(self, image: str, **parameters: Any) -> Response:
        return self._session.post(action(self.require(), "VirtualMedia.InsertMedia"), {"Image": image, **parameters})

    def load(self, image: str) -> None:
        """In place of whatever is there."""
        if not self.holds(image):
            self.eject()
            self.start_insert(image)
            if not wait_for(lambda: self.holds(image), self._timeout):
                raise AccelError(f"the BMC did not insert {image}", "Check that it can reach that URL.")
