"""Reading Redfish documents, in which anything may be missing, null or of the wrong type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..errors import AccelError

Document = dict[str, Any]


class UnreachableError(AccelError):
    """The BMC gives no answer now, and may later."""


class HungError(UnreachableError):
    """The BMC takes a request, and does not answer it."""


class RefusedError(AccelError):
    """The BMC answered with an error."""

    def __init__(self, status: int, cause: str, next_step: str, message_ids: Sequence[str] = ()) -> None:
        super().__init__(cause, next_step)
        self.status = status
        self.message_ids = message_ids


def dig(document: object, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def string(document: object, *keys: str) -> str | None:
    """Trimmed, because BMCs pad serial numbers and models with spaces."""
    value = dig(document, *keys)
    return (value.strip() or None) if isinstance(value, str) else None


def array(document: object, *keys: str) -> list[Any]:
    value = dig(document, *keys)
    return value if isinstance(value, list) else []


def link(document: object, *keys: str) -> str | None:
    return string(document, *keys, "@odata.id")


def links(document: object, *keys: str) -> list[str]:
    return [path for path in map(link, array(document, *keys)) if path]


def canonical(path: str) -> str:
    """One spelling of a link, for comparing: BMCs are not consistent about a trailing slash."""
    return path.rstrip("/")


def action(document: Document, name: str) -> str:
    target = string(document, "Actions", f"#{name}", "target")
    if not target:
        raise AccelError(f"the BMC does not offer {name}", "Check its licence and its firmware version.")
    return target
