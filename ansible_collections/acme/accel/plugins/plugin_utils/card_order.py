"""The order in which a server's cards come up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..module_utils.errors import AccelError
from ..module_utils.values import words


def waves(cards: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """The cards' names, in groups that install side by side. Each group waits for the one before."""
    after = {card["name"]: words(card.get("after"), "after") for card in cards}
    for name, earlier in after.items():
        for unknown in sorted(set(earlier) - after.keys()):
            raise AccelError(f"{name} comes after {unknown}, which is not one of this server's cards", "Correct it.")
    order = TopologicalSorter(after)
    try:
        order.prepare()
    except CycleError as error:
        raise AccelError(f"`after` goes round in a loop: {', '.join(error.args[1])}", "Take one step out.") from error
    groups = []
    while ready := order.get_ready():
        groups.append(sorted(ready))
        order.done(*ready)
    return groups
