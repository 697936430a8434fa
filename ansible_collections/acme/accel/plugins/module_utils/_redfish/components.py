"""Finding a component in a BMC's firmware inventory."""

from __future__ import annotations

import re

from ..errors import AccelError
from .documents import Document, string

# Such ids hold the version: STATE-KIND-VERSION__DEVICE, or without the device. Kind 0 is any device at all.
_VERSIONED_ID = re.compile(r"installed-.*?__(?P<device>.+)|(?P<kind>installed-[1-9]\d*)-.+", re.IGNORECASE)
# The same BMCs also list the last version and the next.
_NOT_INSTALLED = ("Previous", "Available", "Current")


def _without_version(id_: str) -> str:
    parts = _VERSIONED_ID.fullmatch(id_)
    return (parts["device"] or parts["kind"]) if parts else id_


def lasting_id(component: Document) -> str:
    """The part of its id that an update leaves as it is."""
    return _without_version(string(component, "Id") or "")


def is_on_gpu_tray(component: Document) -> bool:
    """An HGX tray keeps its ids in a server of any make."""
    return lasting_id(component).startswith("HGX_")


def choose_component(inventory: list[Document], name: str) -> Document:
    installed = [each for each in inventory if not lasting_id(each).startswith(_NOT_INSTALLED)]
    if not installed:
        raise AccelError("the BMC lists no firmware", "Check its licence, and that it has finished starting.")
    name = name.strip().lower()
    found = (
        [each for each in installed if (string(each, "Id") or "").lower() == name]
        or [each for each in installed if lasting_id(each).lower() == _without_version(name)]
        or [each for each in installed if (string(each, "Name") or "").lower() == name]
    )
    if len(found) != 1:
        choices = ", ".join(map(_label, found or installed))
        raise AccelError(f"{len(found) or 'no'} components have this id or name", f"Use one of: {choices}.")
    return found[0]


def _label(component: Document) -> str:
    """A number alone would tell the operator nothing."""
    id_ = lasting_id(component)
    return f"{id_} ({string(component, 'Name')})" if id_.isdigit() else id_
