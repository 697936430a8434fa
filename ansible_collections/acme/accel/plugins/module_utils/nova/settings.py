"""The PCI settings in Nova's files. Nothing else in them is returned: they hold its passwords."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Around what acme.accel writes into a file that is the operator's.
BEGIN, END = "# BEGIN acme.accel", "# END acme.accel"
_OPTIONS = {
    ("pci", "device_spec"): "device_spec",
    ("pci", "passthrough_whitelist"): "device_spec",
    ("default", "pci_passthrough_whitelist"): "device_spec",
    ("pci", "alias"): "alias",
    ("default", "pci_alias"): "alias",
    ("filter_scheduler", "pci_in_placement"): "pci_in_placement",
    ("compute", "provider_config_location"): "provider_config_location",
}


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def read(path: Path, name: str) -> Iterator[dict[str, Any]]:
    """By oslo.config's rules: a key may repeat, which configparser does not allow."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    section, in_block = "", False
    for entry in re.finditer(r"(?m)^(\S.*)((?:\n[ \t]+\S.*)*)", text):
        line = entry[1].strip()
        in_block = line == BEGIN or (in_block and line != END)
        if line.startswith("["):
            section = line.strip("[]").lower()
        key, value = [*re.split("[=:]", line, maxsplit=1), ""][:2]
        option = _OPTIONS.get((section, key.strip()))
        value = " ".join([_unquoted(value.strip()), *entry[2].split()]).strip()
        if option and value:
            yield {
                "file": name,
                "line": text.count("\n", 0, entry.start()) + 1,
                "option": option,
                "key": key.strip(),
                "value": value,
                "in_block": in_block,
                "templated": "{%" in text,
            }
