"""Values as people write them in YAML."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from .errors import AccelError


def text(value: object, name: str) -> str:
    """YAML reads 2.10 as 2.1, 0x10de as 4318 and 0000:01:00.0 as 60.0, and none can be turned back."""
    if isinstance(value, (bool, int, float)):
        kind = "true or false" if isinstance(value, bool) else "a number"
        raise AccelError(f"YAML has read {name} as {kind}", "Put it in quotes.")
    if not isinstance(value, str) or not value.strip():
        raise AccelError(f"{name} is empty, or is not text", "Give it one value, as text.")
    return value.strip()


def optional_text(value: object, name: str) -> str | None:
    return None if value is None else text(value, name)


def words(value: object, name: str) -> list[str]:
    """A list, or the comma-separated string that a survey or `-e` gives."""
    if value is None:
        return []
    items = value if isinstance(value, (list, tuple)) else [value]
    lines = [text(item, name) for item in items if not isinstance(item, str) or item.strip()]
    return [word for line in lines for word in line.replace(",", " ").split()]


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    chosen = text(value, name).lower()
    if chosen not in choices:
        raise AccelError(f"{name} cannot be '{chosen}'", f"Use one of: {', '.join(choices)}.")
    return chosen


def whole_number(value: object, name: str) -> int:
    if isinstance(value, bool) or not str(value).strip().isdecimal() or int(str(value)) < 1:
        raise AccelError(f"{name} is not a whole number above zero", "Correct it.")
    return int(str(value))


def absolute_path(value: object, name: str) -> str:
    path = text(value, name)
    if not path.startswith("/") or not path.isprintable():
        raise AccelError(f"{name} is not a full path on the host", "Start it with '/'.")
    return path


def mapping(value: object, known: Collection[str], required: Collection[str] = ()) -> dict[str, Any]:
    """A misspelt key would silently drop a setting, so it is an error."""
    if not isinstance(value, Mapping):
        raise AccelError("this is not a mapping", f"Write it with the keys {', '.join(known)}.")
    for key in value:
        if key not in known:
            likely = difflib.get_close_matches(str(key), known, n=1)
            hint = f"Did you mean '{likely[0]}'?" if likely else f"The keys are {', '.join(known)}."
            raise AccelError(f"unknown key '{key}'", hint)
    for key in required:
        if value.get(key) is None:
            raise AccelError(f"'{key}' is missing", "Add it.")
    return dict(value)


def credentials_in(url: str) -> str | None:
    """Not by urlsplit, which takes a slash in a password for the start of the path."""
    found = re.match(r"(?:[\w+-]+://)?((?:[^/@]*:(?!//|\d+/).*|[^/@]+))@", url.strip())
    return found[1] if found else None
