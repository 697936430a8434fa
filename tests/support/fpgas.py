"""FPGA cards, their drivers and their tools, for the host in a temporary directory.

They follow the sources of OPAE (fpgaconf.c, libbitstream, reconf.c), of XRT 2.11 to 2.16 and later (SubCmdProgram.cpp,
xocl_ioctl.c, icap.c, xclbin.h), and of Linux's dfl and intel-m10-bmc drivers. None was compared with a card.
"""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

from ansible_collections.acme.accel.plugins.module_utils import commands, waiting
from ansible_collections.acme.accel.plugins.module_utils._agent import programs
from ansible_collections.acme.accel.plugins.module_utils._host.devices import fpgas
from ansible_collections.acme.accel.plugins.module_utils._host.pci import drivers
from ansible_collections.acme.accel.plugins.module_utils._host.pci.holders import OpenNodes
from tests.support.host import CARD

SCRUB_ID, TENANT_ID = UUID("5c0b0000-1111-4222-8333-444455556666"), UUID("7e4a0000-1111-4222-8333-444455556666")
SHELL, OTHER_SHELL = UUID("69528db6-eb31-477a-8c36-68f9faa081f6"), UUID("bf91d567-d07e-45a8-8b38-3fbcb5c8a3d1")
SCRUB_LOGIC, TENANT_LOGIC = b"maps all memory", b"hides a tenant's data"
GBS_GUID = b"XeonFPGA\xb7GBSv001"
ALIASES = """\
alias pci:v00008086d00000B2Bsv*sd*bc*sc*i* dfl_pci
alias pci:v000010EEd00005004sv*sd*bc*sc*i* xclmgmt
alias pci:v000010EEd00005005sv*sd*bc*sc*i* xocl"""


def gbs(uuid=SCRUB_ID, shell=SHELL, logic=SCRUB_LOGIC, metadata=None):
    cluster = {"name": "afu", "total-contexts": 1, "accelerator-type-uuid": str(uuid)}
    image = {"magic-no": 0x1D1F8680, "interface-uuid": str(shell), "accelerator-clusters": [cluster]}
    metadata = json.dumps({"version": 1, "afu-image": image}).encode() if metadata is None else metadata
    return GBS_GUID + struct.pack("<I", len(metadata)) + metadata + logic


def xclbin(uuid=SCRUB_ID, shell=SHELL, logic=SCRUB_LOGIC, mode=1, section=0):
    """Field by field, as `struct axlf` has them, with one section."""
    start = struct.pack("<8si28s256sQ", b"xclbin2", -1, b"\xff" * 28, b"", 1)
    header = struct.pack(
        "<QQQHBBHH16s64s16s16sI4x", 496 + len(logic), 1, 0, 0, 2, 1, mode, 0, shell.bytes, b"u250", uuid.bytes, b"", 1
    )
    return start + header + struct.pack("<I16s4xQQ", section, b"logic", 496, len(logic)) + logic


class Bench:
    """Binds the cards, runs the tools, and keeps a clock that moves only when the code sleeps."""

    def __init__(self, host, monkeypatch):
        self.host, self.cards, self.now, self.pending = host, {}, 0.0, []
        host.write(drivers.MODULES / os.uname().release / "modules.alias", ALIASES)
        host.write("sys/bus/pci/drivers_probe", "")
        host.probe_as_the_kernel_does(monkeypatch)
        reprobe = drivers._reprobe

        def rebind(function, override):
            self.cards[function.address].unbind()
            reprobe(function, override)
            if function.driver == self.cards[function.address].DRIVER:
                self.cards[function.address].bind()

        def holders(nodes, *paths, ask=OpenNodes.holders):
            return ask(nodes, *(path.removeprefix(str(host.root)) for path in paths))

        monkeypatch.setattr(drivers, "_reprobe", rebind)
        monkeypatch.setattr(OpenNodes, "holders", holders)
        monkeypatch.setattr(fpgas, "DEV", host.root / "dev")
        monkeypatch.setattr(waiting, "time", SimpleNamespace(monotonic=lambda: self.now, sleep=self.sleep))
        monkeypatch.setattr(programs, "run", lambda *command: programs.Ended(*self.run(command)))
        monkeypatch.setattr(
            commands, "attempt", lambda *command, **_: subprocess.CompletedProcess(command, *self.run(command))
        )

    def sleep(self, seconds):
        self.now += seconds
        due = [each for each in self.pending if each[0] <= self.now]
        self.pending = [each for each in self.pending if each[0] > self.now]
        for _, _, path, content in due:
            self.host.write(path, content)

    def run(self, command):
        self.host.ran.append(command)
        if command[0] == "modprobe":
            return 0, "", ""
        assert command[0] in self.host.programs
        return (self.fpgaconf if command[0] == "fpgaconf" else self.xrt_smi)(*command)

    def fpgaconf(self, _, address, file):
        content, card = Path(file).read_bytes(), self.cards[address]
        if not content.startswith(GBS_GUID):
            return 2, "", "GBS guid is invalid\n"
        end = 20 + int.from_bytes(content[16:20], "little")
        image = json.loads(content[20:end])["afu-image"]
        if not card.is_up or UUID(image["interface-uuid"]) != SHELL:
            return 4, "", "No suitable slots found.\n"
        if card.fails:
            return 5, "", "PR CRC error detected\nError writing bitstream to FPGA: reconfiguration error\n"
        card.program(UUID(image["accelerator-clusters"][0]["accelerator-type-uuid"]), content[end:])
        return 0, "", ""

    def xrt_smi(self, tool, *arguments):
        assert [arguments[n] for n in (0, 1, 3)] == ["program", "--device", "--user"]
        address, content = arguments[2], Path(arguments[4]).read_bytes()
        card, uuid = self.cards[address], UUID(bytes=content[416:432])
        if not card.is_up or card.unseen:
            return int(not tool.endswith("xbutil")), "", f"ERROR: No device found for {address}\n"
        if card.driver_remembers != uuid:
            if card.fails or content[336:352] != SHELL.bytes:
                return 1, "", f"ERROR: Could not program device {address} : failed to load xclbin: Invalid argument\n"
            peer_skips = card.version < (2, 15) and card.id == uuid
            reprograms = content[332] != 0 and content[456] in (0, 19) and not peer_skips
            card.program(uuid, content[496:] if reprograms else card.logic)
        return 0, f"INFO: {Path(tool).name} program succeeded on {address}\n", ""


class Card:
    """It starts with a tenant's logic. Its memory is behind its BAR only while the scrub logic is loaded."""

    def __init__(self, bench, address=CARD, on_host=False):
        self.bench, self.host, self.address = bench, bench.host, address
        vendor, device = self.IDS.upper().split(":")
        bars = "0x100000 0x17ffff 0x14220c\n0x0 0x0 0x0\n0x200000 0x3fffff 0x14220c"
        modalias = f"pci:v0000{vendor}d0000{device}sv0000{vendor}sd00000000bc12sc00i00"
        driver = self.DRIVER if on_host else "vfio-pci"
        self.vfio = self.host.add(address, self.IDS, "1200", driver, modalias=modalias, resource=bars)
        self.vfio.decodes = False
        self.path, self.number = self.host.device(address), len(bench.cards)
        self.id, self.logic, self.loads, self.fails = TENANT_ID, TENANT_LOGIC, 0, False
        self.after_load = lambda: None
        self.files = self.attributes()
        self.image = self.host.write(f"srv/scrub.{self.FORMAT}", self.build())
        self.host.programs[self.TOOL] = None
        bench.cards[address] = self
        if on_host:
            self.bind()
            bench.sleep(10)

    @property
    def is_up(self):
        return all(path.exists() for path in self.needed())

    def use(self):
        self.host.open_node(f"/{self.node.relative_to(self.host.root)}", "transcode")

    def change(self, name, value=None, delay=None):
        """An attribute from the next binding on. With neither a value nor a delay, it never appears."""
        (path,) = [path for path in self.files if path.name == name]
        old_delay, old_value = self.files.pop(path)
        if value is not None or delay is not None:
            self.files[path] = (old_delay if delay is None else delay, old_value if value is None else value)

    def bind(self):
        for path, (delay, content) in self.files.items():
            content = content() if callable(content) else content
            self.bench.pending.append((self.bench.now + delay, self, path, content))
        self.bench.sleep(0)

    def unbind(self):
        self.bench.pending = [each for each in self.bench.pending if each[1] is not self]
        for path in self.files:
            path.unlink(missing_ok=True)
        for name in ("fpga_region", "drm", "rom.u.0", "xmc.u.9"):
            shutil.rmtree(self.path / name, ignore_errors=True)

    def program(self, uuid, logic):
        self.id, self.logic, self.loads = uuid, logic, self.loads + 1
        self.vfio.decodes = logic == SCRUB_LOGIC
        self.show_id()
        self.after_load()


class Pac(Card):
    """An Intel PAC D5005. Each attribute has the seconds after binding at which it appears."""

    IDS, DRIVER, TOOL, FORMAT, build = "8086:0b2b", "dfl-pci", "fpgaconf", "gbs", staticmethod(gbs)

    def attributes(self):
        region = self.path / f"fpga_region/region{self.number}"
        fme, self.afu_id = region / f"dfl-fme.{self.number}", region / f"dfl-port.{self.number}/afu_id"
        self.interface = fme / "dfl-fme-region.0/fpga_region/region9/compat_id"
        self.node = self.host.root / f"dev/dfl-port.{self.number}"
        bmc = fme / "dfl_dev.0/subdev_spi_altera.0.auto/spi_master/spi0/spi0.0"
        security = bmc / "d5005bmc-sec-update.1.auto/security"
        return {
            fme / "bitstream_id": (0.1, "0x202000200000237"),
            fme / "ports_num": (0.1, "1"),
            self.afu_id: (0.3, lambda: self.id.hex),
            self.interface: (0.6, SHELL.hex),
            self.host.root / f"dev/dfl-fme.{self.number}": (0, ""),
            self.node: (0, ""),
            bmc / "bmcfw_version": (2, "0x2000c"),
            security / "flash_count": (5, "3"),
            security / "sr_root_entry_hash": (5, "hash not programmed"),
            security / "sr_canceled_csks": (5, ""),
        }

    def needed(self):
        return self.afu_id, self.interface, self.node

    def show_id(self):
        self.host.write(self.afu_id, self.id.hex)


class Alveo(Card):
    """A U250's user function. `id` is what its management function remembers, through any rebinding."""

    IDS, DRIVER, TOOL, FORMAT = "10ee:5005", "xocl", "/opt/xilinx/xrt/bin/xrt-smi", "xclbin"
    build = staticmethod(xclbin)
    version, unseen, driver_remembers = (2, 15), False, None

    @property
    def is_up(self):
        return super().is_up and (self.path / "ready").read_text() == "0x1\n"

    def attributes(self):
        self.node = self.host.root / f"dev/dri/renderD{128 + self.number}"
        return {
            self.path / "ready": (0.5, "0x1"),
            self.path / "xclbinuuid": (0, lambda: self.driver_remembers or ""),
            self.path / "logic_uuids": (0, "f8dac62ed9b50aae3a9764b7b0b8d8b0"),
            self.path / "rom.u.0/VBNV": (0, "xilinx_u250_gen3x16_xdma_shell_4_1"),
            self.path / "xmc.u.9/bmc_ver": (0, "4.6.21"),
            self.path / f"drm/{self.node.name}/dev": (0, "226:128"),
            self.node: (0, ""),
        }

    def needed(self):
        return self.path / "ready", self.node

    def bind(self):
        self.host.write("sys/module/xocl/version", "{}.{}.225,adf27adb".format(*self.version))
        super().bind()

    def unbind(self):
        self.driver_remembers = None
        super().unbind()

    def show_id(self):
        self.driver_remembers = self.id
        self.host.write(self.path / "xclbinuuid", self.id)
