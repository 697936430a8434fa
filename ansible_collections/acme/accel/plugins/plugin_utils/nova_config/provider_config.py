"""Nova's provider.yaml, which is where a flat count on its compute node comes from."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import yaml

from ...module_utils.errors import AccelError


def _without(document: Any, node: Collection[str], names: Collection[str]) -> Any:
    document = copy.deepcopy(document)
    for provider in document.get("providers") or []:
        if {"$COMPUTE_NODE", *node} & set(provider["identification"].values()):
            inventories, traits = provider.get("inventories", {}), provider.get("traits", {})
            if "additional" in inventories:
                kept = (
                    {key: value for key, value in each.items() if key not in names}
                    for each in inventories["additional"]
                )
                inventories["additional"] = [each for each in kept if each]
            if "additional" in traits:
                traits["additional"] = [trait for trait in traits["additional"] if trait not in names]
    return document


def without_flat_counts(
    files: Sequence[Mapping[str, str]], node: Collection[str], names: Collection[str]
) -> list[dict[str, str]]:
    """The files that give the compute node any of these classes and traits, rewritten. `node` is its name and UUID."""
    changed = []
    for each in files:
        try:
            before = yaml.safe_load(each["text"])
            after = _without(before, node, names)
        except (yaml.YAMLError, LookupError, TypeError, AttributeError):
            raise AccelError(
                f"{each['file']} is not a provider configuration that Nova would load", "Correct it."
            ) from None
        if after != before:
            changed.append({"file": each["file"], "text": yaml.safe_dump(after, sort_keys=False)})
    return changed
