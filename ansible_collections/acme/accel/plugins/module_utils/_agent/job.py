"""What a method is given to work on one device."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .._host.pci import loan, vfio
from .._host.pci.sysfs import Function
from ..errors import AccelError
from .gate import client as gate


class Job:
    """Close it when done. The device is opened only as often as needed, because each open and close resets it."""

    def __init__(self, function: Function, on_progress: Callable[[float], None] = lambda fraction: None) -> None:
        self.function = function
        self.progress = on_progress
        self._opened = ExitStack()
        self._device: vfio.Device | None = None

    def open(self) -> vfio.Device:
        if self._device is None:
            group = gate.borrow(self.function)
            self._opened.callback(os.close, group)
            self._device = self._opened.enter_context(vfio.open_device(self.function, group))
        return self._device

    def close(self) -> None:
        self._device = None
        self._opened.close()

    def unlock(self) -> None:
        """Let another program have the device, until it is opened again."""
        self.close()
        gate.lift(self.function)

    @contextmanager
    def on_driver(self, module: str) -> Iterator[None]:
        self.unlock()
        with loan.lent_to(self.function, module):
            yield

    def require_alive(self, after: str) -> None:
        if not self.function.responds:
            raise AccelError(f"it has left the bus after {after}", "Restart the host.")
