"""Tells a variable that is meant for acme.accel from one that is someone else's."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator, Mapping

_PREFIX = "accel"
# What people call a variable when they guess. These count only where the real one is not set.
_GUESSES = {
    "accel_nested": ("card", "cards", "dpu", "dpus", "nested_cards", "nested_devices"),
    "accel_bmc": ("bmc_address", "redfish"),
    "accel_image": ("image_url", "iso", "os_image"),
    "accel_ironic_node": ("ironic", "ironic_node_id", "ironic_node_name", "ironic_node_uuid", "ironic_uuid"),
    "accel_metal3_host": ("metal3", "metal3_name"),
    "accel_metal3_namespace": ("metal3_ns",),
}


def _is_slip(typed: str, meant: str) -> bool:
    """The same, but for one letter that is added, dropped, changed, or swapped with the next."""
    start = next((n for n, (one, other) in enumerate(zip(typed, meant)) if one != other), min(len(typed), len(meant)))
    typed, meant = typed[start:], meant[start:]
    return typed[1:] in (meant, meant[1:]) or typed == meant[1:] or typed[:2][::-1] + typed[2:] == meant


def _likely(name: str, ours: Mapping[str, str]) -> str | None:
    """`ours` has each of our names under its spelling with no underscores."""
    plain = re.sub(r"[-._]+", "_", name.lower()).strip("_")
    joined = plain.removeprefix("acme_").replace("_", "")
    if joined in ours:
        return ours[joined]
    prefix, _, rest = plain.partition("_")
    if not _is_slip(prefix, _PREFIX):
        return None
    endings = [each.removeprefix(f"{_PREFIX}_") for each in ours.values()]
    near = [each for each in endings if _is_slip(rest, each) or sorted(rest.split("_")) == sorted(each.split("_"))]
    near = near or difflib.get_close_matches(rest, endings, n=1, cutoff=0.84)
    return f"{_PREFIX}_{near[0]}" if near else None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _is_used(name: str, variables: Mapping[str, object]) -> bool:
    """As in `accel_bmc: "{{ accel_bmcs[inventory_hostname] }}"`."""
    mention = re.compile(rf"(?s)\{{[{{%].*\b{re.escape(name)}\b")
    return any(mention.search(text) for other in variables for text in _texts(variables[other]))


def misspellings(variables: Mapping[str, object], ours: Collection[str]) -> Iterator[str]:
    """`variables` are as they were written, with their templates."""
    guesses = {f"{_PREFIX}_{each}": real for real in _GUESSES.keys() - variables.keys() for each in _GUESSES[real]}
    joined = {name.replace("_", ""): name for name in ours}
    for name in variables:
        likely = name not in ours and (guesses.get(name) or _likely(str(name), joined))
        if likely and not _is_used(name, variables):
            yield f"{name} is not a variable of acme.accel. Did you mean {likely}? If not, give it another name."
