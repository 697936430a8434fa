"""The VFIO groups that the service keeps open. The kernel lets a group be open only once."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress

from ..._host.pci import groups
from ..._host.pci.sysfs import Function
from ...errors import AccelError
from .systemd import Systemd

_PREFIX = "group-"


class Locks:
    def __init__(self, systemd: Systemd) -> None:
        self._systemd = systemd
        kept = {name: descriptor for name, descriptor in systemd.kept.items() if name.startswith(_PREFIX)}
        self._held = {int(name.removeprefix(_PREFIX)): descriptor for name, descriptor in kept.items()}

    @property
    def descriptors(self) -> list[int]:
        return list(self._held.values())

    def take(self, function: Function) -> int | None:
        """None while something else has it open, or it is not on VFIO."""
        group = function.iommu_group
        if group is None:
            return None
        # Binding a device again makes a new group, under the same number.
        if group in self._held and not groups.is_current(group, self._held[group]):
            self.lift(group)
        if group not in self._held:
            with suppress(AccelError, OSError):
                self._held[group] = groups.open_group(function)
                self._systemd.keep(f"{_PREFIX}{group}", self._held[group])
        return self._held.get(group)

    def lift(self, group: int | None) -> None:
        if group in self._held:
            self._systemd.drop(f"{_PREFIX}{group}")
            os.close(self._held.pop(group))

    def lift_all_but(self, wanted: Collection[int | None]) -> None:
        for group in [each for each in self._held if each not in wanted]:
            self.lift(group)
