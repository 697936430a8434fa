"""Which processes have a device open."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .sysfs import Function, read_text

PROC = Path("/proc")


@dataclass(frozen=True)
class Holder:
    pid: int
    command: str
    domain: str | None
    """The UUID of the guest, if the process is a QEMU."""
    is_ending: bool = False
    address: str | None = None
    """Of the function that it has."""

    def __str__(self) -> str:
        return f"guest {self.domain}" if self.domain else f"process {self.pid} ({self.command})"


def _holder(pid: int, address: str | None = None) -> Holder:
    arguments = (read_text(PROC / str(pid) / "cmdline") or "").split("\0")
    domain = arguments[arguments.index("-uuid") + 1].lower() if "-uuid" in arguments[:-1] else None
    return Holder(pid, read_text(PROC / str(pid) / "comm") or "unknown", domain, arguments == [""], address)


class OpenNodes:
    """One pass over /proc, for any number of questions."""

    def __init__(self) -> None:
        self._pids: defaultdict[str, set[int]] = defaultdict(set)
        for process in PROC.glob("[0-9]*"):
            # Processes end, and close descriptors, while they are being read.
            with suppress(OSError), os.scandir(process / "fd") as descriptors:
                for descriptor in descriptors:
                    with suppress(OSError):
                        target = os.readlink(descriptor.path)  # noqa: PTH115
                        if target.startswith("/dev/"):
                            self._pids[target.removesuffix(" (deleted)")].add(int(process.name))

    def holders(self, *nodes: str) -> list[Holder]:
        return [_holder(pid) for pid in sorted({pid for node in nodes for pid in self._pids.get(node, ())})]

    def vfio_holders(self, function: Function) -> list[Holder]:
        """Through the IOMMU group, or through the device's own node, as with iommufd."""
        own_nodes = [f"/dev/vfio/devices/{path.name}" for path in (function.path / "vfio-dev").glob("vfio*")]
        # A group that is merely open, as the gate has it, reaches no device. That takes a container.
        with_container = self._pids.get("/dev/vfio/vfio", set()) | self._pids.get("/dev/iommu", set())
        pids = self._pids.get(f"/dev/vfio/{function.iommu_group}", set()) & with_container
        return [
            _holder(pid, function.address)
            for pid in sorted(pids.union(*(self._pids.get(node, ()) for node in own_nodes)))
        ]
