"""The one decision about a device. Nothing in this package reads or writes anything."""

from __future__ import annotations

from collections.abc import Callable

from ..seen import Seen
from ..states import Entry
from .actions import Decision
from .signs import after_signs

Request = Callable[[Entry, Seen], Decision]
"""What is wanted of the device: one of the functions in `domains`, `operators`, `scrubs` and `tending`."""


def decide(entry: Entry, seen: Seen, request: Request | None = None) -> Decision:
    """The next record, and what to do. What the host shows counts first, whoever asks."""
    entry = after_signs(entry, seen)
    return request(entry, seen) if request else Decision(entry)
