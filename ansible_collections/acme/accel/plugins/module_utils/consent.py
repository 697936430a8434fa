"""What the operator allows in this run: interrupting a server, erasing a target, reinstalling it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from .errors import AccelError
from .values import words

INTERRUPT, ERASE, REINSTALL = KINDS = ("interrupt", "erase", "reinstall")


def parse(kind: str, value: object) -> list[str]:
    entries = words(value, f"accel_{kind}")
    for entry in entries:
        server, _, target = entry.rpartition(":")
        if kind == INTERRUPT:
            if server:
                raise AccelError(f"accel_interrupt names servers, not '{entry}'", f"Write '{server}'.")
        elif not server or not target or set(target) & set("*?["):
            raise AccelError(
                f"accel_{kind} must name its target, and '{entry}' does not",
                "Write SERVER:os or SERVER:CARD. Only the server may be a glob.",
            )
    return entries


def names(patterns: object, server: str, variable: str) -> bool:
    return any(fnmatchcase(server, pattern) for pattern in words(patterns, variable))


def flags(wanted: Iterable[Mapping[str, list[str]]]) -> str:
    """One `-e` for each variable, because a second would replace the first."""
    merged: dict[str, dict[str, None]] = {}
    for one in wanted:
        for kind, entries in one.items():
            merged.setdefault(kind, {}).update(dict.fromkeys(entries))
    return " ".join("-e " + shlex.quote(f"accel_{kind}={','.join(entries)}") for kind, entries in merged.items())


@dataclass(frozen=True)
class Consent:
    """The run's consent, as it bears on one target of one server."""

    server: str
    target: str
    given: Mapping[str, list[str]]

    @classmethod
    def from_options(cls, options: Mapping[str, Any], target: str) -> Consent:
        return cls(options["server"], target, {kind: parse(kind, options.get(kind)) for kind in KINDS})

    def allows(self, kind: str) -> bool:
        if kind == INTERRUPT:
            return any(fnmatchcase(self.server, entry) for entry in self.given[kind])
        pairs = (entry.rsplit(":", 1) for entry in self.given[kind])
        return any(fnmatchcase(self.server, server) and target == self.target for server, target in pairs)

    def require(self, kinds: Iterable[str], cause: str, condition: str) -> None:
        """Fail with the exact flags to add, unless all of `kinds` are allowed."""
        wanted = {
            kind: [*self.given[kind], self.server if kind == INTERRUPT else f"{self.server}:{self.target}"]
            for kind in kinds
            if not self.allows(kind)
        }
        if wanted:
            raise AccelError(cause, f"{condition}, run again with {flags([wanted])}", consent=wanted)
