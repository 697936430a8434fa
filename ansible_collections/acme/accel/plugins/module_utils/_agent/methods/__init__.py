"""Ways to scrub. Those that are a device's default run in this order."""

from __future__ import annotations

from .bar import Bar
from .base import Method
from .command import Command
from .cuda import Cuda
from .fpga import Fpga
from .nvidia import Nvidia
from .nvme import Nvme
from .service_vm import ServiceVm

METHODS: dict[str, type[Method]] = {
    "nvme": Nvme,
    "nvidia": Nvidia,
    "cuda": Cuda,
    "fpga": Fpga,
    "bar": Bar,
    "service_vm": ServiceVm,
    "command": Command,
}
