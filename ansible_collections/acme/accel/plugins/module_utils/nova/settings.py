"""The settings that concern us in Nova's and Cyborg's files. Nothing else is returned: they hold passwords."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Around what acme.accel writes into a file that is the operator's.
BEGIN, END = "# BEGIN acme.accel", "# END acme.accel"
_LIMIT_KEYS = ("auth_type", "auth_section")
# Who Nova logs in as, and how it connects, but not its password.
_LOGIN_KEYS = (
    *("username", "user_id", "project_name", "project_id"),
    *("cafile", "certfile", "keyfile", "insecure", "valid_interfaces"),
)
_OPTIONS = {
    ("pci", "device_spec"): "device_spec",
    ("pci", "passthrough_whitelist"): "device_spec",
    ("default", "pci_passthrough_whitelist"): "device_spec",
    ("pci", "alias"): "alias",
    ("default", "pci_alias"): "alias",
    ("filter_scheduler", "pci_in_placement"): "pci_in_placement",
    ("compute", "provider_config_location"): "provider_config_location",
    ("agent", "enabled_drivers"): "enabled_drivers",
    ("quota", "driver"): "quota.driver",
    **{("oslo_limit", key): f"oslo_limit.{key}" for key in _LIMIT_KEYS},
    **{("placement", key): f"placement.{key}" for key in _LOGIN_KEYS},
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


def read_files(names: list[str]) -> list[dict[str, Any]]:
    return [setting for name in names if Path(name).exists() for setting in read(Path(name), name)]
