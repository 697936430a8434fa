"""The whole lab after its first run, which all of tests/guest shares, in the order of its files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lab import story
from lab.environment import INVENTORY, run_lab
from lab.guest import qemu
from lab.playbooks import ansible_environment

MEMORY = {"name": "memory", "match": {"vendor_id": "1af4", "address": qemu.ACCELERATORS}, "count": 2}
SLICE = {"name": "slice", "match": {"address": qemu.SRIOV_DRIVE}, "virtual_functions": {"count": 2}, "scrub": "vendor"}
VFS = ["0000:05:00.1", "0000:05:00.2"]
WITH_SHARED = ("-e", json.dumps({"accel_devices": [MEMORY, SLICE]}))


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with run_lab(tmp_path_factory.mktemp("lab")) as lab:
        # This spares the wait for a boot from the empty disk, which tests/integration covers.
        yield lab, *story.first_run(lab, "-vvv", "--diff", "-e", "accel_reinstall=gpu01:os", *WITH_SHARED)


@pytest.fixture
def lab(site):
    return site[0]


def module(lab, name, **options):
    command = [Path(sys.executable).with_name("ansible"), "-i", INVENTORY, "gpu01", "-m", f"acme.accel.{name}"]
    subprocess.run(
        [*command, "-a", json.dumps(options), "--tree", lab.directory / "results"],
        env=ansible_environment(lab.directory),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return json.loads((lab.directory / "results/gpu01").read_text())


def device(lab, address):
    return json.loads(lab.guest.shell.run(f"accel-scrub status --json {address}"))["devices"][0]


def is_locked(lab, address):
    group = f"$(basename $(readlink /sys/bus/pci/devices/{address}/iommu_group))"
    return "busy" in lab.guest.shell.attempt(f"exec 3<> /dev/vfio/{group}").stderr


def plug(lab, domain, address, managed="no"):
    """libvirt's complaint, if any."""
    source = f"<source><address bus='0x{address[5:7]}' slot='0' function='0'/></source>"
    xml = f"<hostdev mode='subsystem' type='pci' managed='{managed}'>{source}<rom bar='off'/></hostdev>"
    return lab.guest.shell.attempt(f"virsh attach-device {domain} /dev/stdin --live", xml.encode()).stderr
