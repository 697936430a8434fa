"""Ways to scrub, one file each."""

from __future__ import annotations

from ...errors import AccelError
from ...pci.sysfs import Function
from .bar import Bar
from .base import Method

METHODS: dict[str, type[Method]] = {"bar": Bar}


def choose_steps(function: Function, declared: list[str]) -> list[str]:
    steps = declared or [name for name, method in METHODS.items() if method.is_default(function)]
    if not steps:
        raise AccelError(
            "no known method scrubs this device, so it is not offered to tenants",
            "Leave it out, or declare `scrub: [bar]` if all of its memory is in its BARs.",
        )
    for step in steps:
        objection = METHODS[step]({}).objection(function)
        if objection:
            raise AccelError(f"`{step}` cannot scrub it: {objection}", "Leave the device out.")
    return steps
