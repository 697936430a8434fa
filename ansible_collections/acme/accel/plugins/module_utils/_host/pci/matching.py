"""The `match` of a declaration."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ...errors import AccelError
from ...values import mapping, one_of, text
from .identity import parse_address, parse_id
from .naming import RESOURCE_CLASSES, VENDORS

_VENDOR_IDS = {name: vendor_id for vendor_id, name in VENDORS.items()}


def _bare(serial: str) -> str:
    return re.sub(r"[-:]", "", serial).lower().removeprefix("0x")


_PARSERS: dict[str, Callable[[object], str]] = {
    "kind": lambda value: one_of(value, "kind", RESOURCE_CLASSES),
    "vendor": lambda value: _VENDOR_IDS[one_of(value, "vendor", _VENDOR_IDS)],
    "vendor_id": lambda value: parse_id(value, "vendor_id"),
    "device_id": lambda value: parse_id(value, "device_id"),
    "address": parse_address,
    "serial": lambda value: _bare(text(value, "serial")),
}


class Match:
    """Every key must hold. A key with a list holds for any of its values."""

    def __init__(self, written: object) -> None:
        self._wanted: dict[str, list[str]] = {}
        for key, value in mapping({} if written is None else written, _PARSERS).items():
            if value == []:
                raise AccelError(f"{key} is an empty list", "Give it a value, or leave it out.")
            self._wanted[key] = [_PARSERS[key](each) for each in (value if isinstance(value, list) else [value])]

    @property
    def names_device(self) -> bool:
        """Whether it is exact enough to take a device that is not known as an accelerator."""
        return bool(self._wanted.keys() & {"address", "device_id", "serial"})

    def accepts(self, device: Mapping[str, Any]) -> bool:
        actual = {**device, "vendor": device["vendor_id"], "serial": _bare(device["serial"] or "")}
        return all(actual[key] in values for key, values in self._wanted.items())
