"""Overwrites the memory that a device exposes in its BARs, and reads it back."""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

from ..._host.pci.naming import VENDORS
from ..._host.pci.sysfs import Function
from ..._host.pci.vfio import Device, Region
from ...device_kinds import kind_of
from ...errors import AccelError
from ..job import Job
from .base import READ_BACK, Method, Outcome, Parser

CHUNK = 1 << 20
# Mapped a window at a time, so that page tables stay small for a BAR of any size.
WINDOW = 256 << 20
_RAM_CONTROLLER = "0500"
_PASSES = 4


def bar_numbers(value: object, name: str) -> list[int]:
    listed = value if isinstance(value, (list, tuple)) else str(value).replace(",", " ").split()
    if not listed or not all(str(number) in list("012345") for number in listed):
        raise AccelError(f"{name} is not a list of BAR numbers", "Give numbers from 0 to 5.")
    return sorted({int(number) for number in listed})


def _chunks(device: Device, region: Region, done: Callable[[int], None]) -> Iterator[tuple[mmap.mmap, slice, int]]:
    for window in range(0, region.size, WINDOW):
        length = min(WINDOW, region.size - window)
        with device.map(region, window, length) as memory:
            for start in range(0, length, CHUNK):
                yield memory, slice(start, min(start + CHUNK, length)), window + start
        done(length)


def _fill_and_verify(device: Device, index: int, done: Callable[[int], None], is_pattern: bool) -> None:
    region = device.region(index)
    chunk = bytearray(os.urandom(CHUNK) if is_pattern else CHUNK)

    def content(span: slice, offset: int) -> bytearray:
        if is_pattern:
            # Each chunk differs, or a small memory that repeats across the BAR would pass for all of it.
            chunk[8:16] = offset.to_bytes(8, "little")
        return chunk if span.stop - span.start == CHUNK else chunk[: span.stop - span.start]

    for memory, span, offset in _chunks(device, region, done):
        memory[span] = content(span, offset)
    for memory, span, offset in _chunks(device, region, done):
        with memoryview(memory) as view:
            # A bytearray compares with memcmp, where a view would go byte by byte, and a slice would copy.
            is_kept = content(span, offset) == view[span]
        if not is_kept:
            name = "a pattern" if is_pattern else "zeros"
            raise AccelError(f"BAR {index} did not keep {name} in the MiB at {offset:#x}", "Have the card checked.")


class Bar(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {"bars": bar_numbers}

    @staticmethod
    def is_default(function: Function) -> bool:
        return function.pci_class == _RAM_CONTROLLER and bool(function.memory_bars())

    def objection(self, function: Function) -> str | None:
        kind = kind_of(function.vendor_id, function.device_id, function.pci_class)
        if kind in ("nvme", "dpu", "switch") or (kind == "gpu" and function.vendor_id in VENDORS):
            return f"the BARs of this {kind} are registers or a window, not where a tenant's data is"
        for index in self.settings.get("bars", []):
            if index not in function.memory_bars():
                return f"its BAR {index} is not prefetchable memory"
        return None if function.memory_bars() else "it has no memory BAR"

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        device = job.open()
        bars = self.settings.get("bars") or job.function.memory_bars()
        sizes = [device.region(index).size for index in bars]
        if not sizes or not all(sizes):
            raise AccelError("its memory BARs are not mapped", "See the kernel's log.")
        passed = 0

        def done(length: int) -> None:
            nonlocal passed
            passed += length
            job.progress(passed / (_PASSES * sum(sizes)))

        device.enable_memory()
        for index in bars:
            # Zeros alone prove nothing: a device that drops writes may read as zeros while it keeps the secret.
            _fill_and_verify(device, index, done, is_pattern=True)
            _fill_and_verify(device, index, done, is_pattern=False)
        return Outcome(READ_BACK, sum(sizes))
