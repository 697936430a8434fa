"""The locks, under the real kernel, libvirt and systemd. These follow the main job, which leaves b stopped."""

import re

import pytest

from lab import story
from lab.guest import qemu
from lab.guest.nova_standin import instance_uuid
from lab.processes import wait_until
from lab.story import DEVICE, SECRET
from tests.support.guest import device, is_locked, plug

pytestmark = pytest.mark.xdist_group("guest")

SECOND = qemu.ACCELERATORS[1]
MAIN_PROCESS = "$(systemctl show -P MainPID accel-scrub)"


@pytest.fixture
def sh(lab):
    return lab.guest.shell.run


@pytest.fixture(scope="module", autouse=True)
def with_a_secret_in_bs_device_and_a_guest_that_has_none(site):
    lab = site[0]
    with qemu.memory_file(lab.directory, DEVICE).open("r+b") as memory:
        memory.write(SECRET)
    without = re.sub(r"(?s)<hostdev.*</hostdev>", "", lab.guest.shell.run("cat /var/lib/libvirt/boot/b.xml"))
    lab.guest.shell.write("/root/b.xml", without.encode())
    other = re.sub(r"<uuid>.*</uuid>|<serial.*", "", without).replace("<name>b", "<name>other")
    lab.guest.shell.write("/root/other.xml", other.encode())
    lab.guest.shell.run("virsh create /root/other.xml")
    yield
    lab.guest.shell.run("virsh destroy other")


def test_a_stopped_tenants_device_opens_for_no_process_and_no_hot_plug_and_goes_to_no_host_driver(lab):
    assert is_locked(lab, DEVICE)
    assert ["busy" in plug(lab, "other", DEVICE, managed) for managed in ("no", "yes")] == [True, True]
    assert lab.guest.shell.attempt("virsh nodedev-reattach pci_0000_01_00_0").returncode
    assert story.driver_of(lab, DEVICE) == "vfio-pci"


def test_the_hook_reads_qemus_own_command_line(lab, sh):
    arguments = f"<q:arg value='-device'/><q:arg value='vfio-pci,host={DEVICE[5:]}'/>"
    added = f"<q:commandline xmlns:q='http://libvirt.org/schemas/domain/qemu/1.0'>{arguments}</q:commandline></domain>"
    xml = sh("cat /root/other.xml").replace("other", "sly").replace("</domain>", added)
    assert "has not been scrubbed" in lab.guest.shell.attempt("virsh create /dev/stdin", xml.encode()).stderr


def test_the_lock_outlasts_a_crash_and_its_tenant_can_start_meanwhile(lab, sh):
    sh(f"kill -9 {MAIN_PROCESS}")
    assert is_locked(lab, DEVICE)
    assert story.hard_reboot(lab, "b")[0] == SECRET
    sh("virsh destroy b")
    assert is_locked(lab, DEVICE)


def test_its_tenant_resumes_by_hot_plug_even_if_the_service_hangs(lab, sh):
    sh(f"kill -STOP {MAIN_PROCESS}; virsh 'define /root/b.xml; start b'; kill -CONT {MAIN_PROCESS}")
    assert plug(lab, "b", DEVICE) == ""
    sh("virsh 'destroy b; define /var/lib/libvirt/boot/b.xml'")
    assert (is_locked(lab, DEVICE), device(lab, DEVICE)["incident"]) == (True, None)


def test_a_hot_plug_is_seen_while_every_worker_hangs_as_on_a_slow_placement(lab, sh):
    sh(f"pkill -STOP -P {MAIN_PROCESS}")
    try:
        assert plug(lab, "other", SECOND) == ""
        assert "has not been scrubbed" in story.force(lab, "e", SECOND)
    finally:
        sh(f"pkill -CONT -P {MAIN_PROCESS}")


def test_what_gets_in_while_the_service_is_stopped_is_an_incident_until_it_is_cleared(lab, sh):
    sh("systemctl stop accel-scrub")
    assert plug(lab, "other", DEVICE) == ""
    sh("systemctl start accel-scrub && virsh 'destroy other; create /root/other.xml'")
    found = device(lab, DEVICE)
    assert (f"with the data of {instance_uuid('b')}" in found["incident"], found["tenant"]) == (
        True,
        instance_uuid("b"),
    )
    assert "Incident" not in sh(f"accel-scrub clear {DEVICE}")
    wait_until(lambda: story.is_offered(lab, SECOND), "the device that was plugged in to open again", timeout=240)
