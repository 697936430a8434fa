"""Turns the IOMMU on at boot, and leaves the operator's other kernel arguments as they are."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ... import commands
from ...consent import INTERRUPT, Consent
from ...errors import AccelError
from ...files import write_durably
from ..pci import holders, sysfs
from ..pci.sysfs import read_text

GRUB_CONFIG = Path("/boot/grub/grub.cfg")
# Last, because a cloud image's own drop-in overrides the main file and any drop-in before it.
GRUB_DROP_IN = Path("/etc/default/grub.d/zz-acme-accel.cfg")
# These must go: an argument that comes later undoes only the first of them.
OFF_SWITCHES = ("intel_iommu=off", "amd_iommu=off", "iommu=off")

_DROP_IN = """\
# Written by acme.accel: the IOMMU must be on.
accel_without_off() {{ printf ' %s ' "$1" | sed -E ':a; s/ ({off}) / /; ta; s/^ +| +$//g'; }}
GRUB_CMDLINE_LINUX="$(accel_without_off "${{GRUB_CMDLINE_LINUX:-}} {wanted}")"
GRUB_CMDLINE_LINUX_DEFAULT="$(accel_without_off "${{GRUB_CMDLINE_LINUX_DEFAULT:-}}")"
"""


def wanted_arguments() -> list[str]:
    """By the firmware's tables, not the CPU. AMD's and Arm's are on unless turned off.

    Never iommu=pt, which would let a card that a tenant has touched write anywhere while the host drives it.
    """
    return ["intel_iommu=on"] if (sysfs.SYS / "firmware/acpi/tables/DMAR").exists() else []


def is_right(arguments: list[str], wanted: list[str]) -> bool:
    # The kernel takes options in a list too, as in intel_iommu=on,sm_on.
    given = {f"{word.partition('=')[0]}={value}" for word in arguments for value in word.partition("=")[2].split(",")}
    return given >= set(wanted) and not given & set(OFF_SWITCHES)


class _Grub:
    def entries(self) -> list[list[str]]:
        # The later sections are other systems' and the operator's own, which no drop-in reaches.
        ours = re.split(r"### BEGIN /etc/grub.d/[2-9]", read_text(GRUB_CONFIG) or "")[0]
        return [line.split() for line in re.findall(r"(?m)^\s*linux(?:efi)?\s+\S*vmlinu\S*(.*)$", ours)]

    def apply(self, wanted: list[str]) -> None:
        write_durably(GRUB_DROP_IN, _DROP_IN.format(off="|".join(OFF_SWITCHES), wanted=" ".join(wanted)))
        commands.output("update-grub", timeout=600)


class _Grubby:
    def entries(self) -> list[list[str]]:
        return [line.split() for line in re.findall(r'(?m)^args="(.*)"$', commands.output("grubby", "--info=ALL"))]

    def apply(self, wanted: list[str]) -> None:
        commands.output("grubby", "--update-kernel=ALL", f"--remove-args={' '.join(OFF_SWITCHES)}")
        if wanted:
            commands.output("grubby", "--update-kernel=ALL", f"--args={' '.join(wanted)}")


def _boot_loader() -> _Grub | _Grubby | None:
    if commands.exists("grubby"):
        return _Grubby()
    return _Grub() if commands.exists("update-grub") and GRUB_CONFIG.exists() else None


def ensure(consent: Consent, may_restart: bool, check_mode: bool) -> dict[str, Any]:
    wanted = wanted_arguments()
    active = any((sysfs.SYS / "kernel/iommu_groups").glob("*"))
    if not active and is_right((read_text(holders.PROC / "cmdline") or "").split(), wanted):
        raise AccelError(
            "it has no IOMMU although nothing on the kernel's command line is against one, so a reboot would not help",
            "Turn on VT-d, AMD-Vi or the SMMU in its firmware.",
        )
    loader = _boot_loader()
    if loader is None and not active:
        raise AccelError(
            "its IOMMU is off, and it has neither update-grub nor grubby",
            f"Boot it with {' '.join(wanted) or 'its usual arguments'}, and without {', '.join(OFF_SWITCHES)}.",
        )
    wrong = [entry for entry in loader.entries() if not is_right(entry, wanted)] if loader else []
    if loader and wrong and not check_mode:
        loader.apply(wanted)
        entries = loader.entries()
        if not entries or not all(is_right(entry, wanted) for entry in entries):
            raise AccelError(
                "its boot entries do not read back with the IOMMU on", "See what overrides them.", changed=True
            )
    if not active and not may_restart:
        consent.require([INTERRUPT], "its IOMMU comes on only with a reboot", "Once it can be restarted")
    before = wrong[0] if wrong else []
    after = [*(word for word in before if word not in (*OFF_SWITCHES, *wanted)), *wanted]
    diff = {"before": {"arguments": before}, "after": {"arguments": after}}
    return {"changed": bool(wrong), "reboot_required": not active, "diff": diff}
