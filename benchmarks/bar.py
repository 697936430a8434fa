"""Times `bar` against a C loop that makes the same passes. Shared memory stands for the BAR."""

import os
import statistics
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

from ansible_collections.acme.accel.plugins.module_utils._agent.job import Job
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.bar import Bar
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils._host.pci.vfio import Device, Region

SMALL, LARGE = 256 << 20, 2 << 30
RUNS, TARGET = 5, 80


class Memory(Device):
    def region(self, index: int) -> Region:
        return Region(os.fstat(self._descriptor).st_size, 0)

    def enable_memory(self) -> None:
        pass


class MemoryJob(Job):
    def __init__(self, descriptor: int) -> None:
        super().__init__(Function("none"))
        self._device = Memory(self.function, descriptor, container=-1)


def ours(descriptor: int) -> float:
    begun = time.perf_counter()
    Bar({"bars": [0]}).run(MemoryJob(descriptor), {})
    return time.perf_counter() - begun


def peak_mib(descriptor: int, size: int) -> float:
    os.ftruncate(descriptor, size)
    tracemalloc.start()
    ours(descriptor)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (1 << 20)


def main() -> None:
    descriptor = os.memfd_create("bar")
    peaks = [peak_mib(descriptor, size) for size in (SMALL, LARGE)]
    with tempfile.TemporaryDirectory() as directory:
        program = f"{directory}/bar"
        subprocess.run(["gcc", "-O2", "-o", program, Path(__file__).with_suffix(".c")], check=True)
        command = [program, f"/proc/{os.getpid()}/fd/{descriptor}", str(LARGE)]
        pairs = [(float(subprocess.check_output(command)), ours(descriptor)) for _ in range(RUNS)]
    floor, taken = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{LARGE >> 20} MiB; medians of {RUNS}, taken in turn")
    print(f"C {floor:.2f} s, bar {taken:.2f} s: {floor / taken:.0%} of its speed (target: at least {TARGET}%)")
    print(f"most memory allocated: {peaks[0]:.1f} MiB for {SMALL >> 20} MiB, {peaks[1]:.1f} MiB for {LARGE >> 20} MiB")


if __name__ == "__main__":
    main()
