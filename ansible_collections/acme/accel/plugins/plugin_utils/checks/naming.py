"""Checks that a variable that names servers names some that exist."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ansible.parsing.splitter import parse_kv

from ...module_utils._core.server_names import Entry, ServerNames
from ...module_utils.errors import AccelError, about
from .fleet import DRIVES, OS

Targets = Mapping[str, frozenset[str]]


def refuse_cut_list(variables: Collection[str], extra_vars: Sequence[str]) -> None:
    """`-e a=b, c` sets `a` to "b,", and `_raw_params` to the rest, which is not shown since it may be a secret."""
    if "_raw_params" not in variables:
        return
    given = (parse_kv(each) for each in extra_vars if not each.startswith(("@", "[", "{")))
    cut = [each.keys() - {"_raw_params"} for each in given if "_raw_params" in each]
    ours = sorted(name for names in cut for name in names if name.startswith("accel_"))
    if ours or not cut or not all(cut):
        raise AccelError(
            f"`-e` has cut {' or '.join(ours) or 'a value'} at a space, and dropped the rest",
            "Write a list with commas and no spaces.",
        )


def _servers(entry: Entry, servers: Collection[str]) -> Iterator[str]:
    return filter(entry.has, servers) if entry.is_glob else (name for name in entry.names if name in servers)


def _unpadded(name: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.lower())


def _hint(typed: str, known: Collection[str]) -> str:
    likely = [name for name in known if _unpadded(typed) in (_unpadded(name), _unpadded(name.partition(".")[0]))]
    likely = likely or difflib.get_close_matches(typed, known, n=1, cutoff=0.7)
    return f"Did you mean {likely[0]}?" if likely else "Correct it."


def _check_entry(entry: Entry, targets: Targets, groups: Collection[str], cards_are_known: bool) -> None:
    if not any(_servers(entry, targets)):
        name = min(entry.names)
        hint = "Groups are not expanded: name their servers." if name in groups else _hint(name, targets)
        raise AccelError("it names no server in the inventory", hint)
    if entry.subtracts and not entry.is_glob:
        # Such a range spares only some of the servers that it seems to.
        missing = {_unpadded(name) for name in entry.names if name not in targets}
        missed = [name for name in targets if missing and _unpadded(name) in missing and not entry.has(name)]
        if missed:
            raise AccelError(f"it does not name {missed[0]}", "Write its numbers as the inventory does.")

    def may_have_target(server: str) -> bool:
        has_unknown_cards = not cards_are_known and targets[server] <= {OS, DRIVES}
        return entry.target in targets[server] or (has_unknown_cards and entry.target != DRIVES)

    if entry.target and not any(map(may_have_target, _servers(entry, targets))):
        known = sorted({OS}.union(*(targets[server] for server in _servers(entry, targets))))
        what = "drives in accel_devices" if entry.target == DRIVES else f"a card {entry.target}"
        raise AccelError(f"no server that it names has {what}", f"The targets there are: {', '.join(known)}.")


def check_names(names: ServerNames, targets: Targets, groups: Collection[str], cards_are_known: bool = True) -> None:
    for entry in names.entries:
        with about(f"'{entry.written}'"):
            _check_entry(entry, targets, groups, cards_are_known)
    if not any(names.has(server, entry.target) for entry in names.entries for server in _servers(entry, targets)):
        raise AccelError("'!' subtracts every server that it names", "Correct it, or leave it out.")
