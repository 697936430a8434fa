"""Finds the secrets among a task's options, and keeps them out of what it says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .values import credentials_in

MASK = "********"
_SECRET_KEY_ENDINGS = ("password", "secret", "token", "passcode")


def _secrets(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _secrets(inner, str(inner_key))
    elif isinstance(value, list):
        for inner in value:
            yield from _secrets(inner, key)
    elif value and key.endswith(_SECRET_KEY_ENDINGS):
        yield str(value)
    elif isinstance(value, str) and key in ("address", "bmc_address", "image"):
        yield from filter(None, [credentials_in(value)])


def secrets_in(options: Mapping[str, Any]) -> list[str]:
    """The longest first, because one may be part of another."""
    return sorted(set(_secrets(options)), key=len, reverse=True)


def masked(value: Any, secrets: Sequence[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: masked(inner, secrets) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [masked(inner, secrets) for inner in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, MASK)
    return value
