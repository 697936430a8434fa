"""What every family of cards provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..documents import Document

if TYPE_CHECKING:
    from ..session import Session


@dataclass(frozen=True)
class CardState:
    serial: str | None
    version: str | None
    progress: str | None
    booted: bool
    healthy: bool
    transferring: bool = False
    installing: bool = False
    """An image has arrived lately, and the card may not show it yet."""
    failure: str | None = None
    """Why the task that was asked about failed."""


class Family(ABC):
    def __init__(self, session: Session, system: Document, image: str | None, timeout: int) -> None:
        self.session = session
        self.system = system
        self.image = image
        self.timeout = timeout

    @staticmethod
    @abstractmethod
    def recognises(root: Document, system: Document) -> bool: ...

    @abstractmethod
    def read(self, task: str | None) -> CardState: ...

    @abstractmethod
    def install(self) -> str | None:
        """Start installing the image, and return the path of the task, if there is one."""
