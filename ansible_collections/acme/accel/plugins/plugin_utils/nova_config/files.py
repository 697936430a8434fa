"""The text of a drop-in, or of a block in one of kolla's overrides."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils.errors import AccelError
from .theirs import Setting, place_of

# Hosts supply some of these values, and kolla evaluates its overrides as templates, on the deploy host.
_PLAIN = re.compile(r"[\w.:,+() -]+", re.ASCII)


def plain(value: object) -> str:
    if not isinstance(value, str) or not _PLAIN.fullmatch(value):
        raise AccelError(f"{value!r} cannot go into Nova's or Cyborg's settings", "See why the host reports it.")
    return value


def lines_of(option: str, objects: Sequence[Mapping[str, str]]) -> list[str]:
    return [f"{option} = {json.dumps({key: plain(value) for key, value in each.items()})}" for each in objects]


@dataclass(frozen=True)
class Destination:
    file: str
    kolla: bool
    settings: Sequence[Setting]
    """From all of the files that the service's settings are made of, in order."""

    def _by_hand(self) -> list[Setting]:
        return [each for each in self.settings if not (each["in_block"] if self.kolla else each["file"] == self.file)]

    @property
    def theirs(self) -> list[Setting]:
        """The operator's lines that count. With kolla, a later file replaces all of a key's earlier lines."""
        found = self._by_hand()
        last = {each["key"]: each["file"] for each in found}
        return [each for each in found if not self.kolla or each["file"] == last[each["key"]]]

    def carried(self, *keys: str) -> list[str]:
        """The operator's lines that ours would replace, and that must therefore stand beside them."""
        hidden = [each for each in self.theirs if self.kolla and each["key"] in keys and each["file"] != self.file]
        for each in hidden:
            if each["templated"]:
                raise AccelError(
                    f"The {each['key']} in {place_of(each)} may depend on a Jinja statement",
                    f"Write the lines that apply into {self.file}.",
                )
        return [f"{each['key']} = {each['value']}" for each in hidden]


def text_of(sections: Mapping[str, Sequence[Any]]) -> str:
    blocks = ["\n".join([f"[{name}]", *lines]) for name, lines in sections.items() if lines]
    return "# Written by acme.accel.\n" + "\n\n".join(blocks) + "\n"
