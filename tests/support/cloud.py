"""Real Nova and real Placement around the imitated host, whose real hook Nova's fake libvirt calls."""

import json
import mmap
import re
import shutil
import subprocess

import pytest

from ansible_collections.acme.accel.plugins.module_utils import commands
from ansible_collections.acme.accel.plugins.module_utils._agent import hook, settling, unpacking
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt.domain_xml import parse_domain
from ansible_collections.acme.accel.plugins.module_utils._host.pci import sysfs
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import connect, resolve
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.module_utils.nova import installation
from lab.errors import LabError
from lab.nova.client import run_nova
from lab.placement import GATE, SERVICE, cloud
from lab.playbooks import run_playbook
from tests.support import forwarding
from tests.support.host import SECRET, imitate_host
from tests.support.nova_host import with_nova_installed
from tests.support.service import step_that
from tests.support.services import call

HOST, OTHER_HOST = "gpu01.example.org", "gpu02.example.org"
GPU, SECOND_GPU, INTEL, XILINX = "0000:3b:00.0", "0000:5e:00.0", "0000:86:00.0", "0000:af:00.0"
NIC, FIRST_VF, SECOND_VF = "0000:d8:00.0", "0000:d8:00.1", "0000:d8:00.2"
SLICE = {"name": "slice", "match": {"address": NIC}, "virtual_functions": {"count": 2}, "scrub": "vendor"}
CARDS = {
    GPU: {"ids": "10de:2330", "pci_class": "0302", "sriov_totalvfs": 32},
    SECOND_GPU: {"ids": "10de:2330", "pci_class": "0302", "sriov_totalvfs": 32},
    INTEL: {"ids": "8086:0b30", "pci_class": "1200"},
    XILINX: {"ids": "10ee:5005", "pci_class": "1200"},
}
H100 = {"name": "h100", "match": {"kind": "gpu"}, "scrub": "{{ lab_steps }}"}
FPGAS = [
    {"name": name, "match": {"kind": "fpga", "vendor": name}, "scrub": "{{ lab_steps }}"}
    for name in ("intel", "xilinx")
]


class Cloud:
    def __init__(self, directory, monkeypatch, rig, cards):
        self.directory, (self.nova, self.placement, self._collections) = directory, rig
        self.host = with_nova_installed(imitate_host(directory / "gpu01", monkeypatch), monkeypatch)
        self.host.probe_as_the_kernel_does(monkeypatch)
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(commands, "attempt", self._run_program)
        monkeypatch.setattr(settling, "wait_for", self._let_the_service_look)
        for address in cards:
            with self.host.write(f"memory/{address}", SECRET).open("r+b") as memory:
                self.host.add(address, **CARDS[address]).memory = mmap.mmap(memory.fileno(), 0)
        wipe = step_that(directory / "wipe", f'head -c 16 /dev/zero 1<> "{self.host.root}/memory/$1"')
        for path in ("gpu01/etc/systemd/system", "gpu01/usr/local/sbin", "controller/etc/nova"):
            (directory / path).mkdir(parents=True)
        self.settings, scrub_cloud = self._begin()
        self.variables = {"accel_cloud": self.settings, "accel_scrub_cloud": scrub_cloud, "lab_steps": [wipe]}
        self.hostdevs, self.refusals, self.restarts, self.tasks, self._pids = {}, [], [], [], {}
        self.before_task = lambda name, options: None
        self.service_runs = False

    def _begin(self):
        """Empties Nova, and returns the operator's entry of clouds.yaml and the scrub service's."""
        self.nova.begin(self.placement.url, self._libvirt)
        return {**cloud(self.placement, SERVICE), "compute_endpoint_override": self.nova.url}, cloud(
            self.placement, GATE
        )

    def _services_placement(self):
        return connect(resolve(self.variables["accel_scrub_cloud"]))

    def _run_program(self, *command, **options):
        if command[:2] == ("systemctl", "is-active"):
            return subprocess.CompletedProcess(command, 0 if self.service_runs else 3, "", "")
        return self.host.run(*command, **options)

    def _libvirt(self, event, hypervisor, xml):
        domain, host = parse_domain(xml), self.host
        if event == "start":
            self.hostdevs[domain.uuid] = sorted(domain.addresses)
        if hypervisor != HOST:
            return None
        process = f"proc/{self._pids.setdefault(domain.uuid, 10000 + 100 * len(self._pids))}"
        for number in range(len(CARDS)):
            shutil.rmtree(host.root / f"{process[:-1]}{number}", ignore_errors=True)
        host.define(domain.uuid, *domain.addresses, running=event == "start")
        try:
            if paths.HOOK.exists() and event != "undefine":
                hook.handle("instance", "prepare" if event == "start" else "release", xml.encode())
        except AccelError as error:
            host.define(domain.uuid, *domain.addresses)
            self.refusals.append(str(error))
            return str(error)
        if event == "undefine":
            del host.guests[domain.uuid]
        for number, address in enumerate(domain.addresses if event == "start" else []):
            node = f"/dev/vfio/{sysfs.Function(address).iommu_group}"
            host.open_node(node, "qemu", "-uuid", domain.uuid, "-m", pid=self._pids[domain.uuid] + number)
            host.cards[address].memory[:16] = SECRET
        return None

    def restart_compute(self, hypervisor=HOST, without=(), directory=None):
        devices = call("pci_info", matches=[{"address": each.address} for each in sysfs.all_functions()])["devices"]
        present = [device for device in devices if device["address"] not in without]
        self.nova.ask("restart_compute", hypervisor, str(directory or self.host.root / "etc/nova"), present)

    def configure_controllers(self, text=None):
        if text is not None:
            (self.directory / "controller/etc/nova/nova.conf").write_text(text)
        self.nova.ask("configure_controllers", str(self.directory / "controller/etc/nova"))

    def look(self):
        """What the scrub service does, twice over."""
        placement = self._services_placement()
        for address in sorted(paths.managed_addresses()) * 2:
            Keeper(address, lambda: placement).look()

    def _restart(self, unit):
        self.restart_compute() if unit == "nova-compute" else self.configure_controllers()

    def _systemd(self, name, state=None, **_):
        if state is None:
            is_down = any(each.startswith(f"{name} failed") for each in self.restarts)
            return {"status": {"ActiveState": "failed" if is_down else "active"}}
        if name == "accel-scrub":
            changed, self.service_runs = self.service_runs != (state == "started"), state == "started"
            return {"changed": changed}
        self.restarts.append(name)
        try:
            self._restart(name)
        except LabError as error:
            # systemd has started the process, and does not wait to see it fail.
            self.restarts[-1] += f" failed: {error}"
        return {"changed": True}

    def _answer(self, server, name, check_mode, options):
        self.before_task(name, options)
        self.tasks.append((name, options))
        if name == "setup":
            return {"ansible_facts": {"ansible_fqdn": f"{server}.example.org", "ansible_pkg_mgr": "apt"}}
        if name == "shell":
            return {"stdout_lines": sorted(paths.managed_addresses())}
        if name in ("package", "wait_for") or (check_mode and name in forwarding.FORWARDED):
            return {"changed": False, "stdout": ""}
        if name == "command":
            return {"stdout": "unpacked" if unpacking.unpack() else "unchanged"}
        if name == "systemd_service":
            return self._systemd(**options)
        if name in ("device_providers", "placement_reshape"):
            # Here a restart of Nova is over before its task is.
            options = {**options, "timeout": 0}
        with self._monkeypatch.context() as patch:
            if server != "gpu01":
                patch.setattr(installation, "ROOT", self.directory / server)
                patch.setattr(installation, "PROC", self.directory / server / "proc")
            result = forwarding.run_module(name, check_mode, options)
        if name in ("nova_info", "cyborg_info") and "config_dir" in options:
            result["has_config_dir"] = (self.directory / server / options["config_dir"].lstrip("/")).is_dir()
        return result

    def _let_the_service_look(self, is_over, timeout):
        """Otherwise it does not run, so that each test chooses when it looks."""
        if self.service_runs:
            self.look()
        return is_over()

    def play(self, *names, flags=(), groups=None, **variables):
        groups = {"accel_servers": {"gpu01": {}}, "accel_controllers": {"controller": {}}, **(groups or {})}
        shared = {
            "ansible_connection": "local",
            "ansible_become": False,
            "lab_root": f"{self.directory}/{{{{ inventory_hostname }}}}",
            "accel_audit_dir": str(self.directory),
            **self.variables,
            **variables,
        }
        inventory = self.directory / "inventory.yml"
        children = {name: {"hosts": hosts} for name, hosts in groups.items()}
        inventory.write_text(json.dumps({"all": {"vars": shared, "children": children}}))
        arguments = [self.directory, inventory, names[0], *(f"acme.accel.{name}" for name in names[1:]), *flags]
        return forwarding.answering(
            self._answer,
            lambda socket: run_playbook(*arguments, "-e", f"lab_socket={socket}", collections=self._collections),
        )

    def succeed(self, *names, **options):
        run = self.play(*names, **options)
        assert [each for each in self.restarts if "failed" in each] == []
        assert run.status == 0, run.output[-1500:]
        return run

    def tree(self, hypervisor=HOST):
        return call("placement_info", cloud=self.settings, hypervisor=hypervisor)

    def states(self, hypervisor=HOST):
        return {each["address"]: each["state"] for each in self.tree(hypervisor)["providers"]}

    def provider(self, address, hypervisor=HOST):
        return self.placement.find(f"{hypervisor}_{address.upper()}")

    def usage(self, server):
        return self.placement.call("GET", f"/usages?project_id={server['tenant_id']}")["usages"]


@pytest.fixture(scope="session")
def real_nova(tmp_path_factory):
    """Starting Nova is slow, so each test gets the same one, emptied."""
    with run_nova(tmp_path_factory.mktemp("nova")) as nova:
        yield nova


@pytest.fixture(scope="session")
def forwarding_collection(tmp_path_factory):
    return forwarding.copy_collection(tmp_path_factory.mktemp("collection"))


@pytest.fixture(scope="session")
def new_rig(real_nova, emptied_placement, forwarding_collection):
    return lambda: (real_nova, emptied_placement(), forwarding_collection)


@pytest.fixture
def new_cloud(tmp_path, monkeypatch, new_rig):
    return lambda *cards: Cloud(tmp_path, monkeypatch, new_rig(), cards or CARDS)


def as_kolla_merges(*files):
    """A later file replaces all of a key's lines."""
    merged = {}
    for path in filter(lambda path: path.exists(), files):
        own, section = {}, None
        for line in path.read_text().splitlines():
            if line.startswith("["):
                section = line
            elif re.match(r"\w+ =", line):
                own.setdefault((section, line.split()[0]), []).append(line)
        merged |= own
    return "\n".join(line for (section, _), lines in merged.items() for line in (section, *lines))


def add_nic(host):
    host.add(NIC, ids="15b3:101d", pci_class="0200", sriov_totalvfs=8)
    for number, address in enumerate((FIRST_VF, SECOND_VF)):
        host.add(address, ids="15b3:101e", pci_class="0200")
        (host.device(address) / "physfn").symlink_to(host.device(NIC))
        (host.device(NIC) / f"virtfn{number}").symlink_to(host.device(address))
