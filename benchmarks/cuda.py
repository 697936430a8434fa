"""Times the `cuda` step against the card's memory bandwidth: python -m benchmarks.cuda [PCI ADDRESS]

It needs a GPU on NVIDIA's driver, and takes all of its free memory for a moment. It resets and reconfigures nothing.
"""

import ctypes
import statistics
import sys
import time
import timeit

from ansible_collections.acme.accel.plugins.module_utils._agent import cuda_scrub

TARGET = 0.5
PASSES = 4
MEMORY_CLOCK_KHZ, BUS_WIDTH_BITS = 36, 37


def first_gpu() -> str:
    cuda, device, address = cuda_scrub.Cuda(), ctypes.c_int(), ctypes.create_string_buffer(32)
    cuda.call("cuInit", 0)
    cuda.call("cuDeviceGet", ctypes.byref(device), 0)
    cuda.call("cuDeviceGetPCIBusId", address, len(address), device)
    return address.value.decode()


def measure(card: cuda_scrub.Card) -> float:
    begun = time.perf_counter()
    gpu = cuda_scrub.Gpu(card)
    blocks = gpu.take_all_memory()
    setup = time.perf_counter() - begun
    seconds = statistics.median(timeit.repeat(lambda: gpu.overwrite(blocks), number=1, repeat=5))
    covered = cuda_scrub.size_of(blocks)
    # Memory moves data on both edges of its clock.
    bandwidth = 2 * gpu.attribute(MEMORY_CLOCK_KHZ) * 1000 * gpu.attribute(BUS_WIDTH_BITS) / 8
    throughput = PASSES * covered / seconds
    print(f"{card.address}: {covered} of {card.total_bytes} bytes ({covered / card.total_bytes:.1%})")
    print(f"context and allocation {setup:.2f} s; two writes and two reads {seconds:.3f} s, median of 5")
    print(f"{throughput / 1e9:.0f} of {bandwidth / 1e9:.0f} GB/s: {throughput / bandwidth:.2f}, target {TARGET}")
    return throughput / bandwidth


def main() -> None:
    try:
        address = sys.argv[1] if sys.argv[1:] else first_gpu()
    except cuda_scrub.ScrubError as error:
        print(f"Not measured: this needs an NVIDIA GPU on its own driver, and {error}.")
        return
    try:
        sys.exit(measure(cuda_scrub.examine(address)) < TARGET)
    except cuda_scrub.ScrubError as error:
        sys.exit(f"{address}: {error}")


if __name__ == "__main__":
    main()
