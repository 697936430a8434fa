"""The order in which a server's cards come up."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from ..errors import AccelError


def waves(after: Mapping[str, Sequence[str]]) -> list[list[str]]:
    """The cards' names, in groups that install side by side. Each group waits for the one before."""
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
