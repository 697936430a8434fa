"""The one way to name servers: names, globs, an inventory file's ranges, and `!` to subtract.

It also runs on hosts, which have no ansible-core to expand a range.
"""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product
from math import prod
from string import ascii_letters

from ..errors import AccelError, about
from ..values import words

_BRACKETS = re.compile(r"\[([^][]*)\]")
_RANGE = re.compile(r"(?:([0-9]{0,9}):([0-9]{1,9})|([A-Za-z]):([A-Za-z]))(?::([1-9][0-9]{0,8}))?")
# The last colon, if it is outside any brackets.
_TARGET = re.compile(r"(.*):([^]:]*|\w*\[[^]]*\]\w*)")
_MOST_NAMES = 100_000


def _range(inside: str) -> Sequence[str]:
    found = _RANGE.fullmatch(inside)
    if not found:
        raise AccelError(
            f"[{inside}] could mean characters, a position or a range",
            "Write a range as an inventory file does, such as [01:12], or list the names.",
        )
    first, last, step = found[1] or "0", found[2], int(found[5] or 1)
    if found[3]:
        return ascii_letters[ascii_letters.index(found[3]) : ascii_letters.index(found[4]) + 1 : step]
    is_padded = any(len(end) > 1 and end.startswith("0") for end in (first, last))
    if is_padded and len(first) != len(last):
        raise AccelError(f"the ends of [{inside}] differ in their leading zeros", "Give both the same length.")
    numbers = range(int(first), int(last) + 1, step)[: _MOST_NAMES + 1]
    return [str(number).zfill(len(first)) for number in numbers]


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _expand(pattern: str) -> frozenset[str]:
    if not re.fullmatch(r"[\w.*?-]+", _BRACKETS.sub("0", pattern)) and not _is_address(pattern):
        raise AccelError(
            "this is not a name, a glob or a range", "Put commas between servers, and '!' directly before a name."
        )
    parts = [_range(part) if odd % 2 else [part] for odd, part in enumerate(_BRACKETS.split(pattern))]
    if not all(parts):
        raise AccelError("its range ends before it begins", "Put the lower end first.")
    if prod(map(len, parts)) > _MOST_NAMES:
        raise AccelError(f"it has more than {_MOST_NAMES} names", "Narrow it, or use a glob.")
    return frozenset(map("".join, product(*parts)))


@dataclass(frozen=True)
class Entry:
    written: str
    names: frozenset[str]
    """With its ranges expanded. Either all are globs, or none is."""
    target: str | None

    @property
    def subtracts(self) -> bool:
        return self.written.startswith("!")

    @cached_property
    def is_glob(self) -> bool:
        return bool(set(self.written) & set("*?"))

    def has(self, server: str) -> bool:
        return any(fnmatchcase(server, name) for name in self.names) if self.is_glob else server in self.names

    def covers(self, server: str, target: str | None) -> bool:
        """What subtracts a server with no target subtracts all its targets."""
        return self.target in (None, target) and self.has(server)


def _entry(written: str, has_targets: bool) -> Entry:
    pattern, target = written.removeprefix("!"), None
    split = None if _is_address(pattern) else _TARGET.fullmatch(pattern)
    if split and not has_targets:
        raise AccelError("only servers are named here, with no ':'", "Leave out any target, and put commas between.")
    if split:
        pattern, target = split.groups()
    is_named = pattern and re.fullmatch(r"[\w.-]+", target or "")
    if has_targets and not is_named and (split or not written.startswith("!")):
        raise AccelError(
            "it must name its target", "Write SERVER:os or SERVER:CARD. Only the server may be a glob or a range."
        )
    return Entry(written, _expand(pattern), target)


def _check_subtraction(entry: Entry, later: Iterable[Entry], adding: Sequence[Entry]) -> None:
    if not any(entry.target in (None, other.target) for other in adding):
        raise AccelError(
            "'!' only subtracts, and nothing beside it has what it names",
            "Name the servers to subtract it from as well, with the same target if it has one.",
        )
    for other in later:
        if not (other.subtracts or other.is_glob) and all(entry.covers(name, other.target) for name in other.names):
            raise AccelError(f"it subtracts '{other.written}', which is then named again", "Take one of them out.")


@dataclass(frozen=True)
class ServerNames:
    entries: Sequence[Entry]

    @classmethod
    def parse(cls, value: object, variable: str, has_targets: bool = False) -> ServerNames:
        entries = []
        for written in words(value, variable):
            with about(variable), about(f"'{written}'"):
                entries.append(_entry(written, has_targets))
        adding = [entry for entry in entries if not entry.subtracts]
        for position, entry in enumerate(entries):
            if entry.subtracts:
                with about(variable), about(f"'{entry.written}'"):
                    _check_subtraction(entry, entries[position:], adding)
        return cls(entries)

    def has(self, server: str, target: str | None = None) -> bool:
        covering = [entry for entry in self.entries if entry.covers(server, target)]
        return bool(covering) and not any(entry.subtracts for entry in covering)
