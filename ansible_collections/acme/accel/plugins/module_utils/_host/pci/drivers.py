"""Choosing a VFIO driver, and moving a function between drivers."""

from __future__ import annotations

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ... import commands
from ...errors import AccelError
from . import groups, sysfs
from .sysfs import Function, read_text

MODULES = Path("/lib/modules")
GENERIC_MODULE = "vfio_pci"


def vfio_module(function: Function) -> str:
    """The kernel's variant driver for this device, if it has one. A Grace GPU works with no other."""
    if function.on_vfio:
        return str(function.driver_module or function.driver).replace("-", "_")
    wanted = f"vfio_{function.attribute('modalias')}"
    lines = (read_text(MODULES / os.uname().release / "modules.alias") or "").splitlines()
    aliases = [line.split()[1:] for line in lines if line.startswith("alias vfio_pci:")]
    matches = [(pattern.count("*"), module) for pattern, module in aliases if fnmatchcase(wanted, pattern)]
    return min(matches)[1].replace("-", "_") if matches else GENERIC_MODULE


def _drivers_of(module: str) -> list[str]:
    registered = (sysfs.SYS / "module" / module.replace("-", "_") / "drivers").glob("pci:*")
    return sorted(path.name.removeprefix("pci:") for path in registered)


def _driver_of(module: str) -> str:
    """Its only driver, whose name need not be the module's, or else the one that is named like it."""
    registered, usual = _drivers_of(module), module.replace("_", "-")
    return next((name for name in registered if len(registered) == 1 or name.replace("_", "-") == usual), usual)


def unbind(function: Function) -> None:
    if function.driver:
        (function.path / "driver/unbind").write_text(function.address)


def _reprobe(function: Function, override: str) -> None:
    # Not new_id, which would take every card of the same model.
    groups.set_override(function, override)
    unbind(function)
    (sysfs.SYS / "bus/pci/drivers_probe").write_text(function.address)


def _offer(function: Function, driver: str) -> None:
    """An override would force the driver on any device. Without one, the kernel goes by the driver's table of ids."""
    groups.set_override(function, "")
    with suppress(OSError):
        (sysfs.SYS / "bus/pci/drivers" / driver / "bind").write_text(function.address)


def move_to(function: Function, module: str) -> None:
    # Freed first, because NVIDIA's module refuses to load while it finds no card that it may take.
    _reprobe(function, _driver_of(module))
    commands.output("modprobe", module)
    driver = _driver_of(module)
    if function.driver != driver:
        _reprobe(function, driver)
    # A module may have a driver for each kind of device, as NVIDIA's has for GPUs and for switches.
    others = [name for name in _drivers_of(module) if name != driver]
    for other in others:
        if not function.driver:
            _offer(function, other)
    if function.driver not in (driver, *others):
        raise AccelError(f"{module} did not take it", "See the kernel's log.")


def move_to_vfio(function: Function) -> None:
    module = vfio_module(function)
    commands.output("modprobe", module)
    _reprobe(function, _driver_of(module))
    # The probe reports success even when nothing has bound.
    if not function.on_vfio:
        raise AccelError(f"{_driver_of(module)} did not take it", "See the kernel's log.", changed=True)


def renew_group(function: Function) -> None:
    """Linux drops a VFIO group with its last device, and makes a new one for the first."""
    members = [member for member in function.group_members() if member.on_vfio]
    for member in members:
        groups.pin(member)
        unbind(member)
    for member in members:
        (sysfs.SYS / "bus/pci/drivers_probe").write_text(member.address)


def give_back(function: Function) -> None:
    groups.pin(function, False)
    _reprobe(function, "")
    if function.on_vfio:
        raise AccelError("vfio took it again", "Take its ids out of vfio-pci's own options.", changed=True)
    # Its own driver may never have been loaded, and a device may have none.
    if not function.driver:
        commands.attempt("modprobe", "--use-blacklist", function.attribute("modalias") or "")
