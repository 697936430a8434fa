"""Choosing a VFIO driver, and moving a function between drivers."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from pathlib import Path

from .. import commands
from ..errors import AccelError
from . import sysfs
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


def _driver_of(module: str) -> str:
    """A driver's name need not be its module's, nor spelt like it."""
    registered = (sysfs.SYS / "module" / module / "drivers").glob("pci:*")
    return next((path.name.removeprefix("pci:") for path in registered), module.replace("_", "-"))


def unbind(function: Function) -> None:
    if function.driver:
        (function.path / "driver/unbind").write_text(function.address)


def _reprobe(function: Function, override: str) -> None:
    # Not new_id, which would take every card of the same model.
    (function.path / "driver_override").write_text(f"{override}\n")
    unbind(function)
    (sysfs.SYS / "bus/pci/drivers_probe").write_text(function.address)


def move_to(function: Function, module: str) -> None:
    # Freed first, because NVIDIA's module refuses to load while it finds no card that it may take.
    _reprobe(function, _driver_of(module))
    commands.output("modprobe", module)
    driver = _driver_of(module)
    if function.driver != driver:
        _reprobe(function, driver)
    if function.driver != driver:
        raise AccelError(f"{driver} did not take it", "See the kernel's log.")


def move_to_vfio(function: Function) -> None:
    module = vfio_module(function)
    commands.output("modprobe", module)
    _reprobe(function, _driver_of(module))
    # The probe reports success even when nothing has bound.
    if not function.on_vfio:
        raise AccelError(f"{_driver_of(module)} did not take it", "See the kernel's log.", changed=True)


def give_back(function: Function) -> None:
    _reprobe(function, "")
    if function.on_vfio:
        raise AccelError("vfio took it again", "Take its ids out of vfio-pci's own options.", changed=True)
    # Its own driver may never have been loaded, and a device may have none.
    if not function.driver:
        commands.attempt("modprobe", "--use-blacklist", function.attribute("modalias") or "")
