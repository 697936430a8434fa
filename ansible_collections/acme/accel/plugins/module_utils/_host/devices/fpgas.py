"""An FPGA on its own driver, DFL or XRT: what it says of itself, and loading a bitstream into it."""

from __future__ import annotations

import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar
from uuid import UUID

from ... import commands
from ...errors import AccelError
from ...waiting import wait_for
from ..pci import sysfs
from ..pci.sysfs import Function, read_text
from .bitstreams import GBS, Bitstream

DEV = Path("/dev")
READY_WAIT = 60.0

Runner = Callable[[list[str]], tuple[int, str]]
"""Runs a command, and gives its exit status and its last words."""


def _uuid(text: str | None) -> UUID | None:
    try:
        uuid = UUID((text or "").partition("\n")[0])
    except ValueError:
        return None
    return uuid if uuid.int else None


class Fpga(ABC):
    MODULE: ClassVar[str]
    DRIVER: ClassVar[str]
    TOOLS: ClassVar[tuple[str, ...]]
    NEEDS: ClassVar[str]
    COUNTERS: ClassVar[tuple[str, ...]] = ()
    """Evidence that only some cards give, and that comes last."""

    def __init__(self, function: Function, bitstream: Bitstream) -> None:
        self.function = function
        self.bitstream = bitstream

    @abstractmethod
    def nodes(self) -> list[str]:
        """Through which programs use it."""

    @abstractmethod
    def loaded(self) -> UUID | None: ...

    @abstractmethod
    def evidence(self) -> dict[str, str]:
        """Of its firmware. Loading a bitstream changes none of it."""

    @abstractmethod
    def check_fit(self) -> None: ...

    @abstractmethod
    def check_reloads(self) -> None:
        """Raise unless a load, just after binding, reprograms the card whatever id it has."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @abstractmethod
    def _arguments(self, file: str) -> list[str]: ...

    def _find(self, pattern: str) -> list[Path]:
        return sorted(self.function.path.glob(pattern))

    def _read(self, pattern: str) -> str | None:
        return next(map(read_text, self._find(pattern)), None)

    def tool(self) -> str:
        for tool in self.TOOLS:
            if commands.exists(tool):
                return tool
        raise AccelError(f"{self.TOOLS[0]} is not installed", "Install it.")

    def wait_until_ready(self) -> None:
        """Drivers make their children and nodes a little after they bind."""
        if not wait_for(lambda: self._is_ready() and all(Path(node).exists() for node in self.nodes()), READY_WAIT):
            raise AccelError(
                f"{self.DRIVER} did not make it ready in {READY_WAIT:g} s",
                f"It needs {self.NEEDS}. See the kernel's log.",
            )

    def load(self, run: Runner) -> None:
        tool = self.tool()
        with tempfile.TemporaryDirectory() as directory:
            # The operator's file may have been replaced since it was read.
            copy = Path(directory) / f"image.{self.bitstream.format}"
            copy.write_bytes(self.bitstream.content)
            status, said = run([tool, *self._arguments(str(copy))])
        # Neither is enough alone: the id may be that of an earlier load, and xbutil can fail with status 0.
        loaded = self.loaded()
        if status or loaded != self.bitstream.id:
            raise AccelError(
                f"{Path(tool).name} did not load {self.bitstream.path}, whose id is {self.bitstream.id}: "
                f"it ended with status {status} ({said}), and the card reports {loaded or 'no id'}",
                "Check that the image was built for this card's shell, and see the kernel's log.",
                changed=True,
            )


class Dfl(Fpga):
    """Intel's cards, and others with a Device Feature List, loaded with OPAE."""

    MODULE, DRIVER = "dfl_pci", "dfl-pci"
    TOOLS = ("fpgaconf",)
    NEEDS = "the kernel's dfl-fme and dfl-afu modules, partial reconfiguration, and a port that shows its afu_id"
    COUNTERS = ("fpga_flash_count",)

    _FME, _PORT = "fpga_region/region*/dfl-fme.*", "fpga_region/region*/dfl-port.*"
    _INTERFACE = f"{_FME}/dfl-fme-region.*/fpga_region/region*/compat_id"
    _EVIDENCE = re.compile(r"bitstream_(id|metadata)|bmc(fw)?_version|flash_count|\w+_(root_entry_hash|canceled_csks)")

    def nodes(self) -> list[str]:
        return [str(DEV / path.name) for path in self._find(self._FME) + self._find(self._PORT)]

    def loaded(self) -> UUID | None:
        return _uuid(self._read(f"{self._PORT}/afu_id"))

    def evidence(self) -> dict[str, str]:
        found = {}
        # The board controller is at a depth that depends on the board. The walk follows none of sysfs's links.
        for directory, _, names in (each for fme in self._find(self._FME) for each in os.walk(fme)):
            for name in filter(self._EVIDENCE.fullmatch, names):
                value = read_text(Path(directory) / name)
                if value is None:
                    raise AccelError(f"its {name} cannot be read", "See the kernel's log.")
                found["fpga_firmware" if name == "bitstream_id" else f"fpga_{name}"] = value
        return found

    def check_fit(self) -> None:
        interface = _uuid(self._read(self._INTERFACE))
        if interface != self.bitstream.interface:
            raise AccelError(
                f"{self.bitstream.path} is for the interface {self.bitstream.interface}, and its shell has {interface}",
                "Use an image that was built for this shell.",
            )
        if self._read(f"{self._FME}/ports_num") != "1":
            raise AccelError("it has several ports, and fpgaconf loads only the first", "Leave the device out.")

    def check_reloads(self) -> None:
        """Neither fpgaconf nor the driver looks at what is loaded."""

    def _is_ready(self) -> bool:
        return bool(self._find(f"{self._PORT}/afu_id") and self._find(self._INTERFACE))

    def _arguments(self, file: str) -> list[str]:
        return [self.function.address, file]


class Xrt(Fpga):
    """The user function of an AMD Alveo card. Its management function does the loading for it."""

    MODULE = DRIVER = "xocl"
    # XRT installs outside a service's PATH.
    TOOLS = ("xrt-smi", "/opt/xilinx/xrt/bin/xrt-smi", "xbutil", "/opt/xilinx/xrt/bin/xbutil")
    NEEDS = "its management function on the host's xclmgmt driver"

    _EVIDENCE = (
        ("fpga_firmware", "rom.*/VBNV"),
        ("fpga_shell_id", "logic_uuids"),
        ("fpga_sc_version", "xmc.*/bmc_ver"),
    )
    _FIRST_TO_RELOAD = (2, 15)

    def nodes(self) -> list[str]:
        return [str(DEV / "dri" / path.name) for path in self._find("drm/renderD*")]

    def loaded(self) -> UUID | None:
        return _uuid(self.function.attribute("xclbinuuid"))

    def evidence(self) -> dict[str, str]:
        values = {key: self._read(pattern) for key, pattern in self._EVIDENCE}
        return {key: value for key, value in values.items() if value}

    def check_fit(self) -> None:
        """The driver compares the image with the shell, before it changes anything."""

    def check_reloads(self) -> None:
        # Older drivers skip an id that the management function remembers. Newer ones skip only what they loaded
        # themselves since binding. XRT's own switch is no help: root cannot set it for one command.
        version = read_text(sysfs.SYS / "module/xocl/version") or "of unknown version"
        numbers = re.match(r"(\d+)\.(\d+)", version)
        if not numbers or tuple(map(int, numbers.groups())) < self._FIRST_TO_RELOAD:
            raise AccelError(
                f"xocl {version.partition(',')[0]} would keep a tenant's bitstream that has the image's id",
                "Install XRT 2.15 (2023.1) or later.",
            )
        if self.loaded() == self.bitstream.id:
            raise AccelError(
                "xocl has the image's id already, and would skip the load", "Stop whatever loads it on the host."
            )

    def _is_ready(self) -> bool:
        return self.function.attribute("ready") == "0x1" and bool(self.nodes())

    def _arguments(self, file: str) -> list[str]:
        return ["program", "--device", self.function.address, "--user", file]


def fpga_for(function: Function, bitstream: Bitstream) -> Fpga:
    """By the bitstream's format. Whether the card is of that make is for the caller to check."""
    return Dfl(function, bitstream) if bitstream.format == GBS else Xrt(function, bitstream)
