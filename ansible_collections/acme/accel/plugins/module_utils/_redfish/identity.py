"""Which machine a BMC's system is, in the words of the label on its case."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import AccelError
from .documents import Document, string

if TYPE_CHECKING:
    from .session import Session


class Identity:
    def __init__(self, session: Session, system: Document) -> None:
        self._session = session
        self._system = system

    @cached_property
    def _chassis(self) -> Document:
        return next(iter(self._session.members(self._system, "Links", "Chassis", optional=True)), {})

    def _says(self, key: str) -> str | None:
        """A GH200 leaves these to its chassis."""
        return string(self._system, key) or string(self._chassis, key)

    @property
    def _service_tag(self) -> str | None:
        """Dell's label shows this, and not the serial number."""
        return string(self._system, "SKU") if (self._says("Manufacturer") or "").startswith("Dell") else None

    def __str__(self) -> str:
        name = " ".join(filter(None, map(self._says, ("Manufacturer", "Model")))) or "a server of no stated make"
        serial, tag = self._says("SerialNumber"), self._service_tag
        return (
            f"{name}, "
            + (f"serial number {serial}" if serial else "no serial number")
            + (f", tag {tag}" if tag else "")
        )

    def require(self, serial: str | None) -> None:
        if serial and serial.strip().upper() not in (
            each.upper() for each in (self._says("SerialNumber"), self._service_tag) if each
        ):
            raise AccelError(
                f"the BMC at {self._session.address.origin} belongs to another server than {serial}: {self}",
                "Nothing was changed. Correct the BMC's address, or `serial`.",
            )
