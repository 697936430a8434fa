"""A device's steps, as the inventory declares them and the ledger keeps them: a name, or a name with its settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._host.pci.sysfs import Function
from ..device_kinds import VENDOR
from ..errors import AccelError, about
from ..values import mapping, one_of, whole_number, words
from .methods import METHODS
from .methods.base import Method
from .states import Step, name_of, settings_of

TIMEOUT = "timeout"
_LONGEST_TIMEOUT = 30 * 24 * 3600


def _timeout(value: object, name: str) -> int:
    seconds = whole_number(value, name)
    if seconds > _LONGEST_TIMEOUT:
        raise AccelError(f"{name} is over 30 days", "Give it in seconds.")
    return seconds


def _step(written_name: object, given: object) -> Step:
    name = one_of(written_name, "scrub", [*METHODS, VENDOR])
    method = METHODS.get(name, Method)
    parsers = {**method.SETTINGS, TIMEOUT: _timeout}
    with about(name):
        declared = mapping({} if given is None else given, parsers, method.REQUIRED)
        settings = {key: parsers[key](value, key) for key, value in declared.items() if value is not None}
    return {name: settings} if settings and name != VENDOR else name


def parse(value: object) -> list[Step]:
    steps = []
    for item in value if isinstance(value, (list, tuple)) else [value]:
        if not isinstance(item, Mapping):
            steps += [_step(name, None) for name in words(item, "scrub")]
        elif len(item) == 1:
            steps.append(_step(*next(iter(item.items()))))
        else:
            raise AccelError(
                f"one step of scrub has the keys {', '.join(map(str, item)) or 'none'}",
                "Give each method a list item of its own, with its settings indented under its name.",
            )
    return steps


def method_of(step: Step) -> Method:
    return METHODS[name_of(step)](settings_of(step))


def time_limit_of(step: Step) -> float:
    return float(settings_of(step).get(TIMEOUT, METHODS[name_of(step)].TIME_LIMIT))


def without_time_limits(steps: list[Step]) -> list[tuple[str, dict[str, Any]]]:
    return [(name_of(step), {**settings_of(step), TIMEOUT: None}) for step in steps]


def check(function: Function, steps: list[Step]) -> None:
    for step in steps:
        objection = method_of(step).objection(function)
        if objection:
            raise AccelError(
                f"`{name_of(step)}` cannot scrub it: {objection}",
                "Put that right, declare other steps, or leave the device out.",
            )


def choose(function: Function, declared: list[Step]) -> list[Step]:
    steps = declared or [name for name, method in METHODS.items() if method.is_default(function)]
    if not steps:
        raise AccelError(
            "no known method scrubs this device, so it is not offered to tenants",
            "Declare its `scrub` steps, such as a `command` or a `service_vm` of your own, or leave it out.",
        )
    check(function, steps)
    return steps
