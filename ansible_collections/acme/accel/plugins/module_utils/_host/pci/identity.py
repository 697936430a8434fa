"""PCI addresses and ids, in the one spelling that the kernel uses."""

from __future__ import annotations

import re

from ...errors import AccelError
from ...values import text
from .sysfs import format_address

_ADDRESS = re.compile(r"(?:pci[@_])?(?:([0-9a-f]{1,8})[:_])?([0-9a-f]{1,2})[:_]([01]?[0-9a-f])[._]([0-7])")


def parse_address(value: object) -> str:
    written = text(value, "address")
    found = _ADDRESS.fullmatch(written.lower().replace("0x", ""))
    if not found:
        raise AccelError(f"'{written}' is not a PCI address", "Write it as lspci does, like '0000:3b:00.0'.")
    return format_address(*(int(part or "0", 16) for part in found.groups()))


def parse_id(value: object, name: str) -> str:
    written = text(value, name)
    found = re.fullmatch(r"(?:0x)?([0-9a-f]{4})", written.lower())
    if not found:
        raise AccelError(f"{name} '{written}' is not a PCI id", "Write four hex digits, like '10de'.")
    return found[1]
