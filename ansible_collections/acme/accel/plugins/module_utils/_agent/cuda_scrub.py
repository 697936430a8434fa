#!/usr/bin/python3
"""Overwrites an NVIDIA GPU's memory, verifies that on the GPU, and prints the verdict as one line of JSON.

This file stands alone, so that it can be copied into a service VM. It needs Python 3.9 and NVIDIA's driver.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

DEVICES = Path("/sys/bus/pci/devices")
MIN_COVERAGE = 95
CELL = 16
SMALLEST_BLOCK = 1 << 16
PATTERN, ZEROS = (1 << 64) - 1, 0

_OUT_OF_MEMORY, _NOT_SUPPORTED = 2, 3
_MULTIPROCESSOR_COUNT = 16
_THREADS, _GROUPS_PER_MULTIPROCESSOR = 256, 8

# A cell's pattern is a hash of its address, then that hash inverted, so that two addresses that share storage differ.
# A mask of zero makes both halves zero. `count` adds up the cells that are right, not those that are wrong, so a
# kernel that does not run cannot pass.
_KERNEL = """
.visible .entry NAME(.param .u64 start, .param .u64 end, .param .u64 seed, .param .u64 mask, .param .u64 tally)
{
    .reg .pred %done, %right;
    .reg .b32 %group, %groups, %thread, %threads;
    .reg .b64 %at, %end, %seed, %mask, %tally, %step, %low, %high, %found0, %found1, %count;
    ld.param.u64 %at, [start];
    ld.param.u64 %end, [end];
    ld.param.u64 %seed, [seed];
    ld.param.u64 %mask, [mask];
    ld.param.u64 %tally, [tally];
    mov.u32 %group, %ctaid.x;
    mov.u32 %groups, %nctaid.x;
    mov.u32 %thread, %tid.x;
    mov.u32 %threads, %ntid.x;
    mad.lo.u32 %thread, %group, %threads, %thread;
    mad.wide.u32 %at, %thread, 16, %at;
    mul.lo.u32 %threads, %groups, %threads;
    mul.wide.u32 %step, %threads, 16;
    mov.u64 %count, 0;
NEXT:
    setp.ge.u64 %done, %at, %end;
    @%done bra DONE;
    xor.b64 %low, %at, %seed;
    mul.lo.u64 %low, %low, 0x5851F42D4C957F2D;
    and.b64 %low, %low, %mask;
    xor.b64 %high, %low, %mask;
    EACH_CELL
    add.u64 %at, %at, %step;
    bra NEXT;
DONE:
    AT_LAST
    ret;
}
"""
_STORE = "st.global.v2.u64 [%at], {%low, %high};"
_COMPARE = """ld.global.cg.v2.u64 {%found0, %found1}, [%at];
    setp.eq.u64 %right, %found0, %low;
    setp.eq.and.u64 %right, %found1, %high, %right;
    @%right add.u64 %count, %count, 1;"""
_REPORT = "red.global.add.u64 [%tally], %count;"
PTX = ".version 6.0\n.target sm_50\n.address_size 64\n" + "".join(
    _KERNEL.replace("NAME", name).replace("EACH_CELL", each_cell).replace("AT_LAST", at_last)
    for name, each_cell, at_last in (("fill", _STORE, ""), ("count", _COMPARE, _REPORT))
)


class ScrubError(Exception):
    pass


class Block(NamedTuple):
    start: int
    size: int


class Library:
    def __init__(self, name: str) -> None:
        try:
            self._library = ctypes.CDLL(name)
        except OSError as error:
            raise ScrubError(f"{name} cannot be loaded ({error})") from error

    def describe(self, status: int) -> str:
        raise NotImplementedError

    def call(self, function: str, *arguments: Any, unless: int | None = None) -> bool:
        """False for the status `unless`. Any other failure raises."""
        status = self._library[function](*arguments)
        if status not in (0, unless):
            raise ScrubError(f"{function} failed with {self.describe(status)} ({status})")
        return not status


class Cuda(Library):
    def __init__(self) -> None:
        super().__init__("libcuda.so.1")

    def describe(self, status: int) -> str:
        name = c_char_p()
        self._library.cuGetErrorName(status, byref(name))
        return (name.value or b"an unknown error").decode()


class Nvml(Library):
    def __init__(self) -> None:
        super().__init__("libnvidia-ml.so.1")

    def describe(self, status: int) -> str:
        self._library.nvmlErrorString.restype = c_char_p
        return str(self._library.nvmlErrorString(status).decode())

    def text(self, function: str, card: c_void_p, unless: int | None = None) -> str:
        buffer = ctypes.create_string_buffer(96)
        self.call(function, card, buffer, len(buffer), unless=unless)
        return buffer.value.decode().strip()


class Card(NamedTuple):
    address: str
    uuid: str
    total_bytes: int
    firmware: dict[str, str]


def only_gpu() -> str:
    found = [
        path.name
        for path in DEVICES.iterdir()
        if (path / "vendor").read_text().strip() == "0x10de" and (path / "class").read_text().startswith("0x03")
    ]
    if len(found) != 1:
        raise ScrubError(f"there are {len(found)} NVIDIA GPUs, and no --address")
    return found[0]


def examine(address: str) -> Card:
    nvml, handle = Nvml(), c_void_p()
    nvml.call("nvmlInit_v2")
    nvml.call("nvmlDeviceGetHandleByPciBusId_v2", address.encode(), byref(handle))
    mig, pending_mig = c_uint(), c_uint()
    nvml.call("nvmlDeviceGetMigMode", handle, byref(mig), byref(pending_mig), unless=_NOT_SUPPORTED)
    if mig.value:
        raise ScrubError("MIG mode is on, which hides memory from CUDA")
    firmware = {"vbios": nvml.text("nvmlDeviceGetVbiosVersion", handle)}
    if not firmware["vbios"]:
        raise ScrubError("it gives no VBIOS version")
    # Some cards have no InfoROM. One that loses it no longer matches its baseline.
    inforom = nvml.text("nvmlDeviceGetInforomImageVersion", handle, unless=_NOT_SUPPORTED)
    if inforom:
        firmware["inforom"] = inforom
    # NVML's total, because CUDA's leaves out what the driver has reserved.
    total_free_used = (c_uint64 * 3)()
    nvml.call("nvmlDeviceGetMemoryInfo", handle, total_free_used)
    card = Card(address, nvml.text("nvmlDeviceGetUUID", handle), total_free_used[0], firmware)
    nvml.call("nvmlShutdown")
    return card


class Gpu:
    """What it allocates is held until the process ends: memory that is freed and taken again may be other memory."""

    def __init__(self, card: Card) -> None:
        # Or CUDA would hold every other card too, and keep it from leaving the driver.
        os.environ["CUDA_VISIBLE_DEVICES"] = card.uuid
        self._card, self._cuda, self._device = card, Cuda(), c_int()
        context, module = c_void_p(), c_void_p()
        self._cuda.call("cuInit", 0)
        self._cuda.call("cuDeviceGetByPCIBusId", byref(self._device), card.address.encode())
        self._cuda.call("cuDevicePrimaryCtxRetain", byref(context), self._device)
        self._cuda.call("cuCtxSetCurrent", context)
        self._cuda.call("cuModuleLoadData", byref(module), PTX.encode())
        self._kernels = {"fill": c_void_p(), "count": c_void_p()}
        for name, kernel in self._kernels.items():
            self._cuda.call("cuModuleGetFunction", byref(kernel), module, name.encode())
        self._groups = self.attribute(_MULTIPROCESSOR_COUNT) * _GROUPS_PER_MULTIPROCESSOR
        # Odd, so that it equals no cell's address, which would hash to zero.
        self._seed = int.from_bytes(os.urandom(8), "little") | 1
        self._tally = c_uint64()
        self._cuda.call("cuMemAlloc_v2", byref(self._tally), c_size_t(8))
        # A kernel's first launch may need memory, and later there is none.
        self._launch("fill", [Block(0, 0)], ZEROS)
        self._bytes_holding([Block(0, 0)], ZEROS)

    def attribute(self, number: int) -> int:
        value = c_int()
        self._cuda.call("cuDeviceGetAttribute", byref(value), number, self._device)
        return value.value

    def _launch(self, kernel: str, blocks: list[Block], mask: int) -> None:
        shape = (self._groups, 1, 1, _THREADS, 1, 1)
        for start, size in blocks:
            values = [c_uint64(value) for value in (start, start + size, self._seed, mask, self._tally.value)]
            pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
            self._cuda.call("cuLaunchKernel", self._kernels[kernel], *shape, 0, None, pointers, None)
        self._cuda.call("cuCtxSynchronize")

    def _read_tally(self) -> int:
        value = c_uint64()
        self._cuda.call("cuMemcpyDtoH_v2", byref(value), self._tally, c_size_t(8))
        return value.value

    def _bytes_holding(self, blocks: list[Block], mask: int) -> int:
        # A difference, so that an earlier pass's count cannot stand for this one's.
        before = self._read_tally()
        self._launch("count", blocks, mask)
        return (self._read_tally() - before) % (1 << 64) * CELL

    def take_all_memory(self) -> list[Block]:
        blocks: list[Block] = []
        start, size = c_uint64(), 1 << self._card.total_bytes.bit_length()
        while size >= SMALLEST_BLOCK:
            if self._cuda.call("cuMemAlloc_v2", byref(start), c_size_t(size), unless=_OUT_OF_MEMORY):
                blocks.append(Block(start.value, size))
            else:
                size //= 2
            if size_of(blocks) > self._card.total_bytes:
                raise ScrubError("the driver gives more memory than the card has, so some of it is not the card's")
        return blocks

    def _fill_and_verify(self, blocks: list[Block], mask: int, name: str) -> None:
        # All is written before any is read, so that the reads are not answered from the cache.
        self._launch("fill", blocks, mask)
        verified = self._bytes_holding(blocks, mask)
        if verified != size_of(blocks):
            raise ScrubError(f"{verified} of {size_of(blocks)} bytes read back as {name}")

    def overwrite(self, blocks: list[Block]) -> None:
        # Zeros alone prove nothing: the driver hands memory out zeroed, so they would pass with no write at all.
        self._fill_and_verify(blocks, PATTERN, "the pattern")
        if self._bytes_holding([Block(blocks[0].start, SMALLEST_BLOCK)], ZEROS):
            raise ScrubError("the GPU cannot tell the pattern from zeros")
        self._fill_and_verify(blocks, ZEROS, "zeros")


def size_of(blocks: list[Block]) -> int:
    return sum(block.size for block in blocks)


def scrub(card: Card, min_coverage: int) -> dict[str, Any]:
    gpu = Gpu(card)
    blocks = gpu.take_all_memory()
    covered = size_of(blocks)
    if not covered or covered * 100 < card.total_bytes * min_coverage:
        raise ScrubError(f"the driver gives {covered} of {card.total_bytes} bytes, which is under {min_coverage}%")
    gpu.overwrite(blocks)
    return {"scrubbed": True, "verified": "read back", "bytes": covered, "total_bytes": card.total_bytes}


def _carry_out(options: argparse.Namespace) -> dict[str, Any]:
    if options.only == "libraries":
        Cuda()
        Nvml()
        return {"scrubbed": False}
    card = examine(options.address or only_gpu())
    verdict = {"scrubbed": False} if options.only == "firmware" else scrub(card, options.min_coverage)
    return {**verdict, "firmware": card.firmware}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", help="the card's PCI address (default: the only NVIDIA GPU)")
    parser.add_argument(
        "--min-coverage",
        type=int,
        choices=range(1, 101),
        default=MIN_COVERAGE,
        metavar="PERCENT",
        help="fail if less of the card's memory can be had (default: %(default)s)",
    )
    parser.add_argument("--only", choices=["libraries", "firmware"], help="load or read these, and scrub nothing")
    options = parser.parse_args()
    try:
        verdict = _carry_out(options)
    except Exception as error:  # In a service VM, this line is the only way to tell of any failure.
        verdict = {"scrubbed": False, "error": str(error) or repr(error)}
    print(json.dumps(verdict), flush=True)
    return int("error" in verdict)


if __name__ == "__main__":
    sys.exit(main())
