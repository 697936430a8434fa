"""A host in a temporary directory: sysfs, /proc and the ledger are files, and VFIO and libvirt are doubles.

tests/guest runs the same code against the real ones.
"""

import errno
import fcntl
import json
import os
import struct
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from ansible_collections.acme.accel.plugins.module_utils import commands
from ansible_collections.acme.accel.plugins.module_utils._agent import hook, hook_probe, ledger, operations, scrubbing
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.enrolment import Request
from ansible_collections.acme.accel.plugins.module_utils._agent.gate import client as gate
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.server import Gate
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.systemd import Systemd
from ansible_collections.acme.accel.plugins.module_utils._agent.job import Job
from ansible_collections.acme.accel.plugins.module_utils._host.boot import boot_binding, units
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt import guests, libvirt_daemon
from ansible_collections.acme.accel.plugins.module_utils._host.pci import (
    drivers,
    groups,
    guards,
    holders,
    loan,
    sharing,
    sysfs,
    vfio,
)
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError

CARD, OTHER_CARD = "0000:01:00.0", "0000:02:00.0"
ALICE, BOB = "aaaaaaaa-0000-4000-8000-000000000000", "bbbbbbbb-0000-4000-8000-000000000000"
SECRET = b"a tenant's data."
# open-gpu-kernel-modules: nvidia.ko registers both, with or without switches. The probe of each refuses the other's
# devices (nv_pci_probe in nv-pci.c, and nvswitch_probe in linux_nvswitch.c).
NVIDIA_DRIVERS = {"nvidia-nvswitch": ["0680"], "nvidia": ["0300", "0302"]}
_REAL_PATHS = {name: value for name, value in vars(paths).items() if isinstance(value, Path)}


def option_rom(filler=b"\1", last=True):
    """One image of 512 bytes, laid out as the PCI Firmware Specification says."""
    rom = bytearray(filler * 512)
    rom[0:2], rom[0x18:0x1A], rom[0x20:0x24], rom[0x30:0x32] = b"\x55\xaa", b"\x20\0", b"PCIR", b"\1\0"
    rom[0x35] = 0x80 if last else 0
    return bytes(rom)


def domain_xml(uuid, *addresses):
    hostdevs = "".join(
        "<hostdev mode='subsystem' type='pci'><source>"
        "<address domain='0x{}' bus='0x{}' slot='0x{}' function='0x{}'/>".format(*each.replace(".", ":").split(":"))
        + "</source></hostdev>"
        for each in addresses
    )
    return f"<domain><uuid>{uuid}</uuid><devices>{hostdevs}</devices></domain>".encode()


class Card:
    """Stands where an open VFIO device would."""

    def __init__(self, address):
        self.function = sysfs.Function(address)
        self.memory = bytearray(SECRET * (1 << 17))
        self.rom = option_rom()
        self.decodes = True
        self.stuck_at = None
        self.resets = 0
        self.during_scrub = lambda: None

    @property
    def zeroed(self):
        return self.memory == bytes(len(self.memory))

    def region(self, index):
        return vfio.Region(len(self.memory), 0)

    @contextmanager
    def map(self, region, start, length):
        if self.decodes:
            yield memoryview(self.memory)[start : start + length]
            if self.stuck_at is not None:
                self.memory[self.stuck_at] |= 1
        else:
            yield memoryview(bytearray(length))

    def reset(self):
        self.resets += 1
        self.during_scrub()

    @property
    def alive(self):
        return self.function.responds

    @alive.setter
    def alive(self, alive):
        (self.function.path / "config").write_bytes(b"" if alive else b"\xff" * 256)

    def enable_memory(self):
        pass

    def read_rom(self):
        return self.rom


class Host:
    def __init__(self, root, monkeypatch):
        self.root = root
        self._monkeypatch, self._gate = monkeypatch, None
        self.cards = {}
        self.children = {}
        self.guests = {}
        self.calls_hook = True
        self.probes = 0
        self.programs = {}
        self.ran = []
        self.classes_of, self.modules = {}, set()
        self._held, self._pid = {}, os.getpid()

    def create_domain(self, xml):
        """`virsh create`, as far as the hook."""
        self.probes += 1
        try:
            if self.calls_hook:
                hook.handle(ElementTree.fromstring(xml).findtext("name"), "prepare", xml.encode())
        except (AccelError, OSError) as error:
            return subprocess.CompletedProcess("virsh", 1, "", f"error: Hook script execution failed: {error}")
        return subprocess.CompletedProcess("virsh", 0, "", "")

    def restart_libvirt(self, daemon="libvirtd"):
        self.libvirt_pid = getattr(self, "libvirt_pid", 5000) + 1
        self.write(f"proc/{self.libvirt_pid}/comm", daemon)
        self.write("run/libvirt/qemu/driver.pid", self.libvirt_pid)

    def run(self, *command, **options):
        if "virsh" in command and "create" in command:
            return self.create_domain(options["stdin"])
        self.ran.append(command)
        output = self.programs.get(command[0], lambda *arguments: "")(*command[1:])
        return subprocess.CompletedProcess(command, 0, output or "", "")

    def device(self, address=CARD):
        return self.root / "sys/bus/pci/devices" / address

    def set_driver(self, address, driver):
        (self.device(address) / "driver").unlink(missing_ok=True)
        if driver:
            (self.root / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
            (self.device(address) / "driver").symlink_to(self.root / "sys/bus/pci/drivers" / driver)

    def load_module(self, module, classes_of):
        """`classes_of` has each PCI driver that it registers, with the classes of device that the driver takes."""
        self.classes_of |= classes_of
        self.modules.add(module)
        for driver in classes_of:
            self.write(f"sys/module/{module}/drivers/pci:{driver}", "")

    def probe_as_the_kernel_does(self, monkeypatch, own_driver=None):
        def takes(driver, function):
            # A module's own name is no driver's, unless it registers one so.
            if driver not in self.classes_of:
                return driver.replace("-", "_") not in self.modules
            return function.pci_class in self.classes_of[driver]

        def reprobe(function, override, write=drivers._reprobe):
            write(function, override)
            # Linux, pci_match_device: with an override, no other driver is tried.
            chosen = override if takes(override, function) else None
            self.set_driver(function.address, chosen if override else own_driver)

        def offer(function, driver, write=drivers._offer):
            write(function, driver)
            # Linux, bind_store: the driver must match, which an override for another prevents.
            if takes(driver, function) and not function.attribute("driver_override"):
                self.set_driver(function.address, driver)

        self.load_module("nvidia", NVIDIA_DRIVERS)
        monkeypatch.setattr(drivers, "_reprobe", reprobe)
        monkeypatch.setattr(drivers, "_offer", offer)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        return file

    def add(self, address=CARD, ids="1af4:1110", pci_class="0500", driver="vfio-pci", group=True, **attributes):
        device = f"sys/bus/pci/devices/{address}"
        vendor_id, device_id = ids.split(":")
        bars = "0x1000 0x10ff 0x40200\n0x0 0x0 0x0\n0x200000 0x3fffff 0x14220c"
        defaults = {"vendor": f"0x{vendor_id}", "device": f"0x{device_id}", "class": f"0x{pci_class}00"}
        for name, value in {**defaults, "resource": bars, "reset": "", "rom": "", "enable": 0, **attributes}.items():
            if value is not None:
                self.write(f"{device}/{name}", value)
        self.set_driver(address, driver)
        if group:
            number = len(self.cards) + 10 if group is True else group
            self.write(f"dev/vfio/{number}", "")
            self.write(f"sys/kernel/iommu_groups/{number}/devices/{address}", "")
            (self.root / device / "iommu_group").symlink_to(self.root / f"sys/kernel/iommu_groups/{number}")
        self.cards[address] = Card(address)
        return self.cards[address]

    def set_serial(self, address, serial):
        # An AER capability first, which points on to the serial number.
        config = bytes(256) + struct.pack("<I", 0x140 << 20 | 1).ljust(0x40, b"\0") + struct.pack("<IQ", 3, serial)
        self.write(f"sys/bus/pci/devices/{address}/config", config)

    def add_child(self, address, subsystem, name, device_type=None, node=None):
        path = self.root / f"sys/bus/pci/devices/{address}/{subsystem}/{name}"
        path.mkdir(parents=True)
        child = SimpleNamespace(
            subsystem=subsystem, sys_name=name, sys_path=str(path), device_type=device_type, device_node=node
        )
        self.children.setdefault(address, []).append(child)
        return path

    def open_group(self, group):
        """Linux, vfio_group_fops_open: a group is open only once, until the last copy of that descriptor is closed."""
        descriptor = os.open(self.root / "dev/vfio" / str(group), os.O_RDWR)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise OSError(errno.EBUSY, "Device or resource busy") from None
        return descriptor

    def start_gate(self):
        """The service's gate in this process, where it acts only when it is asked to, or in `glance`."""
        self.stop_gate()
        self._gate = Gate(Systemd())
        self._monkeypatch.setattr(gate, "_ask", lambda request, _: self._gate.answer(request) if self._gate else None)
        self.glance()

    def stop_gate(self):
        if self._gate:
            self._gate.leave()
            self._gate = None

    def glance(self):
        self._gate.settle()

    def is_locked(self, address=CARD):
        return groups.is_busy(sysfs.Function(address))

    def open_node(self, node, *command, pid=4000):
        self.write(f"proc/{pid}/cmdline", "\0".join(command).encode())
        self.write(f"proc/{pid}/comm", command[0])
        (self.root / f"proc/{pid}/fd").mkdir(exist_ok=True)
        (self.root / f"proc/{pid}/fd/7").symlink_to(node)
        if node.startswith("/dev/vfio/") and not (self.root / f"proc/{pid}/fd/6").is_symlink():
            (self.root / f"proc/{pid}/fd/6").symlink_to("/dev/vfio/vfio")

    def hold(self, uuid, address=CARD, pid=4000):
        """A QEMU has the device open, and its tenant has written to it. It fails on a group that is locked."""
        group = sysfs.Function(address).iommu_group
        self._held[pid] = self.open_group(group), address
        self.open_node(f"/dev/vfio/{group}", "qemu", "-uuid", uuid, "-m", "32", pid=pid)
        self.cards[address].memory[:16] = SECRET
        self.write(f"{self.device(address)}/enabling", 1).replace(self.device(address) / "enable")

    def let_go(self, pid=4000):
        (self.root / f"proc/{pid}/fd/7").unlink(missing_ok=True)
        if pid in self._held:
            descriptor, address = self._held.pop(pid)
            if self.device(address).exists():
                self.write(f"{self.device(address)}/enabling", 0).replace(self.device(address) / "enable")
            # A forked service has a copy of the descriptor, as it would not of a real QEMU's.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    def define(self, uuid, *addresses, running=False, paused=False):
        self.guests[uuid] = guests.Guest(uuid, running, frozenset(addresses), paused)
        self._note_definitions()

    def undefine(self, uuid):
        del self.guests[uuid]
        self._note_definitions()

    def _note_definitions(self):
        """libvirt keeps a file for each domain. This one is also how a service in another process learns of them."""
        listed = [[each.uuid, each.running, sorted(each.addresses)] for each in self.guests.values()]
        self.write("domains.partial", json.dumps(listed)).replace(self.root / "domains")
        directory = self.root / f"proc/{self.libvirt_pid}/root/etc/libvirt/qemu"
        directory.mkdir(parents=True, exist_ok=True)
        os.utime(directory, ns=(time.time_ns(),) * 2)

    def list_guests(self):
        if os.getpid() == self._pid:
            return list(self.guests.values())
        listed = json.loads(sysfs.read_text(self.root / "domains") or "[]")
        return [guests.Guest(uuid, running, frozenset(addresses)) for uuid, running, addresses in listed]

    def refusal(self, uuid, *addresses):
        """What the hook says to a domain that starts."""
        try:
            hook.handle("instance-1", "prepare", domain_xml(uuid, *(addresses or [CARD])))
        except AccelError as error:
            return str(error)
        return None

    def start(self, uuid):
        assert self.refusal(uuid) is None
        self.define(uuid, CARD, running=True)
        self.hold(uuid)

    def stop(self, uuid):
        self.let_go()
        self.define(uuid, CARD)
        hook.handle("instance-1", "release", domain_xml(uuid, CARD))

    def destroy(self, uuid):
        self.stop(uuid)
        self.undefine(uuid)

    def reboot(self):
        self.let_go()
        self.write("proc/boot_id", paths.boot_id() + "+")

    def ask(self, state, *addresses, hypervisor="gpu01", check_mode=False, skip_tenants=False, **request):
        requests = [Request(each, hypervisor=hypervisor, **request) for each in addresses or [CARD]]
        return operations.apply(state, requests, check_mode, skip_tenants)

    def scrub(self, address=CARD, entry=None):
        """Its certificate."""
        with closing(Job(sysfs.Function(address))) as job:
            return scrubbing.scrub(entry or self.entry(address), job)

    def entry(self, address=CARD):
        return ledger.read_entries()[address]

    @contextmanager
    def open_device(self, function, group):
        if holders.OpenNodes().vfio_holders(function):
            raise groups.BusyError("another process has it open", "Wait.")
        yield self.cards[function.address]


def imitate_host(root, monkeypatch):
    fake = Host(root, monkeypatch)
    for name, path in _REAL_PATHS.items():
        monkeypatch.setattr(paths, name, fake.root / path.relative_to("/"))
    monkeypatch.setattr(paths, "BOOT_ID", fake.write("proc/boot_id", "first"))
    (fake.root / "run").mkdir()
    monkeypatch.setattr(loan, "LENT", fake.root / "run/acme-accel/lent")
    monkeypatch.setattr(sysfs, "SYS", fake.root / "sys")
    monkeypatch.setattr(holders, "PROC", fake.root / "proc")
    monkeypatch.setattr(boot_binding, "ROOT", fake.root)
    monkeypatch.setattr(units, "UNITS", fake.root / "etc/systemd/system")
    monkeypatch.setattr(sharing, "SCRIPTS", fake.root / "etc/acme-accel/shared")
    monkeypatch.setattr(drivers, "MODULES", fake.root / "lib/modules")
    # None of this machine's own programs may be run on a test's behalf.
    monkeypatch.setattr(commands, "attempt", fake.run)
    monkeypatch.setattr(commands, "exists", lambda program: program in fake.programs)
    monkeypatch.setattr(guards.Guards, "_children", lambda self, function: fake.children.get(function.address, []))
    monkeypatch.setattr(groups, "NODES", fake.root / "dev/vfio")
    monkeypatch.setattr(groups, "_open_node", fake.open_group)
    monkeypatch.setattr(gate, "PATIENCE", 5)
    monkeypatch.setattr(vfio, "open_device", fake.open_device)
    monkeypatch.setattr(guests, "list_guests", fake.list_guests)
    monkeypatch.setattr(libvirt_daemon, "PID_FILE", fake.root / "run/libvirt/qemu/driver.pid")
    monkeypatch.setattr(libvirt_daemon, "reload", lambda: fake.ran.append(("reload libvirt",)))
    monkeypatch.setattr(hook_probe, "RELOAD_PAUSE", 0)
    monkeypatch.setattr(hook, "SCRUB_WAIT", 0)
    monkeypatch.setattr(hook, "VFIO_WAIT", 0)
    fake.restart_libvirt()
    return fake


@pytest.fixture
def host(tmp_path, monkeypatch):
    fake = imitate_host(tmp_path / "host", monkeypatch)
    yield fake
    fake.stop_gate()
