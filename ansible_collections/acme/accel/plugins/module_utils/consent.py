"""What the operator allows in this run: interrupting a server, erasing a target, reinstalling it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._core.server_names import ServerNames
from .errors import AccelError

INTERRUPT, ERASE, REINSTALL = KINDS = ("interrupt", "erase", "reinstall")


def read(kind: str, value: object) -> ServerNames:
    return ServerNames.parse(value, f"accel_{kind}", has_targets=kind != INTERRUPT)


def parse(kind: str, value: object) -> list[str]:
    return [entry.written for entry in read(kind, value).entries]


def names(patterns: object, server: str, variable: str) -> bool:
    return ServerNames.parse(patterns, variable).has(server)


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
        return read(kind, self.given[kind]).has(self.server, None if kind == INTERRUPT else self.target)

    def _widened(self, kind: str) -> list[str]:
        """What was given, and this target too."""
        given, kept = read(kind, self.given[kind]), self.given[kind]
        if any(entry.subtracts and entry.has(self.server) for entry in given.entries):
            # The subtraction would win over the addition, and to drop it alone could let other servers in.
            targets = sorted({entry.target for entry in given.entries if entry.target})
            kept = [f"{self.server}:{target}" for target in targets if given.has(self.server, target)]
        return [*kept, self.server if kind == INTERRUPT else f"{self.server}:{self.target}"]

    def require(self, kinds: Iterable[str], cause: str, condition: str) -> None:
        """Fail with the exact flags to add, unless all of `kinds` are allowed."""
        wanted = {kind: self._widened(kind) for kind in kinds if not self.allows(kind)}
        if wanted:
            raise AccelError(cause, f"{condition}, run again with {flags([wanted])}", consent=wanted)
