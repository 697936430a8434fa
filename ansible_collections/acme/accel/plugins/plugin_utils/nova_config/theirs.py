"""The operator's own device_spec and alias lines, understood as Nova understands them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils.cloud.placement import ALIAS_TRAIT, BY_UUID
from ...module_utils.errors import AccelError

Setting = Mapping[str, Any]
Function = Mapping[str, Any]
_FIELDS = ("domain", "bus", "slot", "function")


@dataclass(frozen=True)
class Entry:
    """One JSON object of one line."""

    place: str
    tags: Mapping[str, Any]

    @property
    def is_ours(self) -> bool:
        return any(mark in str(self.tags.get("traits")) for mark in (ALIAS_TRAIT, BY_UUID))

    @property
    def is_reported(self) -> bool:
        """Nova leaves Neutron's devices out of Placement."""
        return not self.tags.get("physical_network")


def place_of(setting: Setting) -> str:
    return f"{setting['file']}, line {setting['line']}"


def entries(settings: Iterable[Setting], option: str) -> list[Entry]:
    found = []
    for setting in (each for each in settings if each["option"] == option):
        try:
            parsed = json.loads(setting["value"])
        except (ValueError, RecursionError):
            parsed = None
        objects = parsed if isinstance(parsed, list) and option == "device_spec" else [parsed]
        if not all(isinstance(each, dict) for each in objects):
            raise AccelError(f"The {option} in {place_of(setting)} is not a JSON object", "Write it as one.")
        found += [Entry(place_of(setting), each) for each in objects]
    return found


def schedules_in_placement(settings: Iterable[Setting]) -> bool:
    values = [each["value"] for each in settings if each["option"] == "pci_in_placement"]
    return bool(values and boolean(values[-1], strict=False))


def _same_number(written: str, actual: str) -> bool:
    return written.strip() in ("", "*") or int(written, 16) == int(actual, 16)


def _names(written: Any, address: str) -> bool:
    actual = re.split("[:.]", address)
    if isinstance(written, Mapping):
        return all(re.match(written.get(field, ""), part) for field, part in zip(_FIELDS, actual))
    place, _, function = written.partition(".")
    return all(map(_same_number, [*["*", "*", *place.split(":")][-3:], function], actual))


def _names_one(written: Any) -> bool:
    return isinstance(written, str) and bool(re.fullmatch(r"(?i)([0-9a-f]+:){2}[0-9a-f]+\.[0-7]", written))


def matched(spec: Entry, functions: Sequence[Function]) -> list[Function]:
    if "devname" in spec.tags:
        return []
    address = spec.tags.get("address") or "*"
    try:
        return [
            each
            for each in functions
            if all(_same_number(spec.tags.get(key, "*"), each[key]) for key in ("vendor_id", "product_id"))
            # A physical function's exact address stands for its virtual functions too.
            and (
                _names(address, each["address"])
                or (_names_one(address) and each["parent"] and _names(address, each["parent"]))
            )
        ]
    except (ValueError, TypeError, AttributeError, re.error):
        raise AccelError(
            f"The device_spec in {spec.place} has an address or id that Nova cannot read", "Correct it."
        ) from None


def offered(specs: Sequence[Entry], functions: Sequence[Function]) -> dict[str, tuple[Function, Entry]]:
    """By address, each function that Nova takes, with the first spec that matches it."""
    return {each["address"]: (each, spec) for spec in reversed(specs) for each in matched(spec, functions)}
