"""Lines for the person who watches a run."""

from __future__ import annotations

from collections.abc import Iterable

from ansible import constants
from ansible.utils.display import Display


def printable(text: str) -> str:
    """A BMC's words must not move the cursor, or start a line of their own."""
    return "".join(character if character.isprintable() else " " for character in text)


def show(lines: Iterable[str]) -> None:
    # A callback that prints JSON needs standard output to itself.
    Display().display("\n".join(map(printable, lines)), stderr="json" in constants.DEFAULT_STDOUT_CALLBACK)
