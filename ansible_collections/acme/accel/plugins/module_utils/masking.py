"""Finds the secrets among a task's options, and keeps them out of what it says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from .values import credentials_in

MASK = "********"
_SECRET_KEY_ENDINGS = ("password", "secret", "token", "passcode")
# A shorter value would blank out ordinary words and numbers.
_SHORTEST_SIGNATURE = 8


def _signature_in(url: str) -> Iterator[str]:
    """A URL's query, and each long value in it, in the spellings in which a BMC may repeat them."""
    query = url.strip().partition("?")[2]
    values = (pair.partition("=")[2] for pair in query.split("&"))
    for secret in (query, *values):
        if len(secret) >= _SHORTEST_SIGNATURE:
            yield from (secret, unquote(secret), quote(secret, safe=""))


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
        yield from filter(None, [credentials_in(value), *_signature_in(value)])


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
