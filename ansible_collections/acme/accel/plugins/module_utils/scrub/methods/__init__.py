"""Ways to scrub, one file each. A method has `is_default`, `objection` and `run`."""

from __future__ import annotations

from typing import Any, Protocol

from ...errors import AccelError
from ...pci.sysfs import Function
from ...pci.vfio import Device
from . import bar


class Method(Protocol):
    def is_default(self, function: Function) -> bool: ...

    def objection(self, function: Function) -> str | None:
        """Why this method would not make the device safe."""

    def run(self, device: Device) -> dict[str, Any]:
        """Scrub, and return how that was verified and what it covered."""


METHODS: dict[str, Method] = {"bar": bar}


def choose_steps(function: Function, declared: list[str]) -> list[str]:
    steps = declared or [name for name, method in METHODS.items() if method.is_default(function)]
    if not steps:
        raise AccelError(
            "no known method scrubs this device, so it is not offered to tenants",
            "Leave it out, or declare `scrub: [bar]` if all of its memory is in its BARs.",
        )
    for step in steps:
        objection = METHODS[step].objection(function)
        if objection:
            raise AccelError(f"`{step}` cannot scrub it: {objection}", "Leave the device out.")
    return steps
