"""The sizes of a rollout's batches, as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..module_utils.errors import AccelError, about

_HINT = "Write numbers or percentages, such as 1,10,25%. A serial number belongs in accel_bmc.serial."


def batches(value: object) -> list[str]:
    """As a play's `serial` takes them. To Ansible a size of 0 means all that are left, so it is refused."""
    if isinstance(value, str) and value.endswith(","):
        raise AccelError(
            f"'{value}' ends with a comma", "Write it without spaces: `-e` drops what follows the first one."
        )
    items = value if isinstance(value, (list, tuple)) else [value]
    sizes = re.sub(r"\s+%", "%", " ".join(str(item) for item in items if item is not None)).replace(",", " ").split()
    for size in sizes:
        if not re.fullmatch(r"[1-9][0-9]{0,8}|([1-9][0-9]?|100)%", size):
            raise AccelError(f"'{size}' is not the size of a batch", _HINT)
    return sizes


def agreed_batches(values: Iterable[object]) -> list[str]:
    """From each server's accel_serial. What is set for some applies to all."""
    with about("accel_serial"):
        given = sorted({tuple(batches(value)) for value in values} - {()})
        if len(given) > 1:
            first, second = (",".join(sizes) for sizes in given[:2])
            raise AccelError(f"it is {first} for some servers and {second} for others", "Use one, or `--limit`.")
    return list(given[0]) if given else []
