"""The functions under one bridge, and seeing them through a bus reset that the kernel does not know of."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ...errors import AccelError
from ...waiting import wait_for
from .groups import BusyError
from .holders import OpenNodes
from .sysfs import Function

TIME_TO_RETURN = 10

_COMMAND, _CAPABILITY_LIST, _EXTENDED_LIST = 0x04, 0x34, 0x100
# PCI Express keeps this register writable, gives it no effect, and has a reset clear it.
_CACHE_LINE_SIZE, _MARK = 0x0C, b"\x10"
# What the firmware and the kernel set up, as offset and length. No status register is here: a write clears those.
_HEADER = [(_CACHE_LINE_SIZE, 1), *((bar, 4) for bar in range(0x10, 0x28, 4)), (0x30, 4), (0x3C, 1)]
_CAPABILITIES = {0x10: [(0x08, 2), (0x10, 2), (0x28, 2)]}  # PCI Express: device, link and second device control
_EXTENDED_CAPABILITIES = {
    0x0D: [(0x06, 2)],  # access control
    0x10: [(0x08, 2), (0x20, 4), *((bar, 4) for bar in range(0x24, 0x3C, 4))],  # SR-IOV: control, page size, BARs
    0x18: [(0x04, 4)],  # latency tolerance
}
_RESIZABLE_BARS = (0x15, 0x24)  # its own, and its virtual functions'


def bridge_of(function: Function) -> Function | None:
    bridge = Function(function.path.resolve().parent.name)
    return bridge if bridge.is_bridge else None


def on_bus_of(function: Function) -> list[Function]:
    """Itself included."""
    names = sorted(path.name for path in function.path.resolve().parent.iterdir())
    return [each for each in map(Function, names) if each.exists()]


def require_idle(function: Function) -> None:
    open_nodes = OpenNodes()
    for each in on_bus_of(function):
        uses = [f"held by {holder}" for holder in open_nodes.vfio_holders(each)]
        if each.driver and not each.on_vfio and each.driver != "pci-stub":
            uses.append(f"on {each.driver}")
        if each.number("sriov_numvfs"):
            uses.append("split into virtual functions")
        if uses:
            raise BusyError(f"a bus reset would hit {each.address}, which is {uses[0]}", "Free it, or wait for that.")


@contextmanager
def awake(function: Function) -> Iterator[None]:
    """Idle functions are powered down, and waking one rewrites its registers much as a reset would."""
    with ExitStack() as stack:
        for each in on_bus_of(function):
            control = each.path / "power/control"
            if control.exists():
                stack.callback(control.write_text, control.read_text())
                control.write_text("on")
        yield


def _read(function: Function, offset: int, length: int) -> bytes:
    with (function.path / "config").open("rb", buffering=0) as config:
        return os.pread(config.fileno(), length, offset)


def _number(function: Function, offset: int, length: int) -> int:
    return int.from_bytes(_read(function, offset, length), "little")


def _write(function: Function, offset: int, value: bytes) -> None:
    with (function.path / "config").open("r+b", buffering=0) as config:
        os.pwrite(config.fileno(), value, offset)


def _capability_registers(function: Function) -> Iterator[tuple[int, int]]:
    seen = {0}
    at = _number(function, _CAPABILITY_LIST, 1) & 0xFC
    while at not in seen:
        seen.add(at)
        yield from ((at + offset, length) for offset, length in _CAPABILITIES.get(_number(function, at, 1), []))
        at = _number(function, at + 1, 1) & 0xFC
    at = _EXTENDED_LIST
    while at not in seen:
        seen.add(at)
        kind = _number(function, at, 2)
        yield from ((at + offset, length) for offset, length in _EXTENDED_CAPABILITIES.get(kind, []))
        if kind in _RESIZABLE_BARS:
            yield from ((at + 8 + 8 * bar, 4) for bar in range(_number(function, at + 8, 1) >> 5))
        at = _number(function, at, 4) >> 20 & 0xFFC


def _setup_of(function: Function) -> dict[int, bytes]:
    """In the order to write it back: a BAR's size before its address, and decoding last."""
    registers = [*_capability_registers(function), *_HEADER, (_COMMAND, 2)]
    return {offset: _read(function, offset, length) for offset, length in registers}


def _restore(function: Function, setup: dict[int, bytes]) -> None:
    _write(function, _COMMAND, bytes(2))
    for offset, value in setup.items():
        _write(function, offset, value)


@contextmanager
def proven_reset(function: Function) -> Iterator[None]:
    """Raises unless what is done inside resets the function. Use it within `awake`."""
    require_idle(function)
    setups = {each: _setup_of(each) for each in on_bus_of(function)}
    try:
        _write(function, _CACHE_LINE_SIZE, _MARK)
        if _read(function, _CACHE_LINE_SIZE, 1) != _MARK:
            raise AccelError("its configuration takes no write, so a reset would not show", "Have the card checked.")
        yield
        if not wait_for(lambda: all(each.responds for each in setups), TIME_TO_RETURN):
            raise AccelError("it has not come back from the bus reset", "Restart the host.")
        if _read(function, _CACHE_LINE_SIZE, 1) != b"\0":
            raise AccelError("the bus reset did not reach it", "See whether its bridge can reset it.")
    finally:
        for each, setup in setups.items():
            _restore(each, setup)
    for each, setup in setups.items():
        if _setup_of(each) != setup:
            raise AccelError(f"{each.address} did not take its configuration back after the reset", "Restart the host.")
