"""What has a card while it is on NVIDIA's driver, which makes its nodes outside udev."""

from __future__ import annotations

import re

from ..pci import holders, sysfs
from ..pci.sysfs import Function, read_text

MODESET = "nvidia_drm (modeset=1)"


def nodes(function: Function) -> list[str]:
    information = read_text(holders.PROC / "driver/nvidia/gpus" / function.address / "information") or ""
    return [f"/dev/nvidia{minor}" for minor in re.findall(r"Device Minor:\s*(\d+)", information)]


def sets_modes() -> bool:
    """If so, the kernel itself holds every card that the driver takes."""
    return read_text(sysfs.SYS / "module/nvidia_drm/parameters/modeset") == "Y"


def users(function: Function) -> list[str]:
    if function.driver != "nvidia":
        return []
    return [*map(str, holders.OpenNodes().holders(*nodes(function))), *([MODESET] if sets_modes() else [])]
