"""The main job on a real kernel, with real VFIO, libvirt and Placement. The tests share one guest, and run in order."""

import json
import subprocess

import pytest

from ansible_collections.acme.accel.plugins.plugin_utils.host_program import pack, sources
from lab import story
from lab.environment import INVENTORY
from lab.guest import qemu
from lab.placement import GATE
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION
from lab.story import DEVICE, SECRET
from tests.support.awx import run_job
from tests.support.guest import MEMORY, SLICE, VFS, WITH_SHARED, module

pytestmark = pytest.mark.xdist_group("guest")

SECOND = qemu.ACCELERATORS[1]
ZEROS = [bytes(16)] * 2
PROGRAM = "/usr/local/sbin/accel-scrub"


def status(lab, address=DEVICE):
    return lab.guest.shell.run(f"accel-scrub status | grep {address}")


def test_1_the_cards_are_installed_and_healthy_before_their_host_boots(site):
    events = site[2].events
    starts = [n for n, entry in enumerate(events) if entry["event"] in ("installer started", "os started")]
    before = [(entry["part"], entry["event"], entry.get("version")) for entry in events[: starts[0]]]
    assert {("dpu0", "running", BUNDLE_VERSION), ("dpu1", "running", BUNDLE_VERSION)} <= set(before)
    assert [events[n]["health"] for n in starts] == ["OK", "OK"]


def test_2_the_devices_are_on_vfio_and_closed_until_their_first_scrub(site):
    first = site[2]
    assert first.drivers == {DEVICE: "vfio-pci", SECOND: "vfio-pci"}
    assert first.parents == {f"gpu01_{address}": "gpu01" for address in (DEVICE, SECOND, qemu.SRIOV_DRIVE)}
    assert first.states == {DEVICE: ["closed", "open, zeroed"], SECOND: ["closed", "open, zeroed"]}


def test_the_iommu_was_off_and_is_turned_on_with_the_other_arguments_kept(site):
    lab, run, _ = site
    assert "rebooted: true" in run.output
    arguments = set(lab.guest.shell.run("cat /proc/cmdline").split())
    assert ({"intel_iommu=on", "quiet", "mitigations=off"} <= arguments, "intel_iommu=off" in arguments) == (
        True,
        False,
    )


def test_virtual_functions_are_offered_as_a_pool_and_reported_as_not_scrubbed(lab):
    assert [story.driver_of(lab, address) for address in (qemu.SRIOV_DRIVE, *VFS)] == ["nvme", "vfio-pci", "vfio-pci"]
    pool = lab.placement.find(f"gpu01_{qemu.SRIOV_DRIVE}")
    assert lab.placement.get(pool, "inventories")["CUSTOM_NVME_VF"]["total"] == 2
    assert "not scrubbed by acme.accel" in status(lab, qemu.SRIOV_DRIVE)


def test_no_secret_is_shown_and_the_host_has_only_its_own(site):
    lab, run, _ = site
    assert [
        secret for secret in (GATE, *(bmc["password"] for bmc in lab.machine.bmcs.values())) if secret in run.output
    ] == []
    assert lab.guest.shell.run("stat -c '%a %U' /etc/acme-accel/placement.json") == "600 root"
    assert json.loads(lab.guest.shell.run("cat /etc/acme-accel/placement.json"))["auth"]["token"] == GATE


def test_3_a_secret_survives_its_tenants_hard_reboot(lab):
    assert story.boot(lab, "a", SECRET) == ZEROS
    assert story.hard_reboot(lab, "a") == [SECRET, SECRET]


def test_4_a_deleted_tenants_device_is_refused_until_it_is_scrubbed_unaided(lab):
    deletion = story.delete(lab, "a", intruder="b")
    assert "has not been scrubbed since its last tenant" in deletion.refusal
    assert deletion.states == ["closed", "open, zeroed"]


def test_5_the_next_tenant_reads_zeros(lab):
    assert story.boot(lab, "b") == ZEROS
    assert qemu.is_zeroed(lab.directory, DEVICE)


def test_6_a_second_run_changes_nothing_on_a_host_with_a_tenant(lab, tmp_path):
    writes = len(lab.machine.world.writes())
    # As AWX starts it, with every question of the survey left empty.
    job = run_job(tmp_path, "site", INVENTORY, {"ACCEL_LAB_DIR": str(lab.directory)}, accel_devices=[MEMORY, SLICE])
    assert (job.status, job.changed) == ("successful", {}), job.shown[-3000:]
    assert {name: each["outcome"] for name, each in job.artifacts.items()} == {
        f"acme_accel_{stage}_gpu01": "done" for stage in ("provision", "passthrough", "register", "protect")
    }
    assert len(lab.machine.world.writes()) == writes
    assert lab.guest.shell.run("virsh domstate b") == "running"


def test_the_audit_finds_nothing_until_libvirt_stops_calling_the_hook(lab):
    run = lab.playbook("audit", *WITH_SHARED, "-e", f"accel_audit_dir={lab.directory}")
    assert (run.status, run.recap()["changed"]) == (0, 0), run.output[-2000:]
    capacity = json.loads((lab.directory / "accel-audit.json").read_text())["capacity"]
    assert capacity == {"CUSTOM_ACCELERATOR": {"assigned": 1, "free": 1}, "CUSTOM_NVME_VF": {"shared": 1}}
    lab.guest.shell.run("chmod -x /etc/libvirt/hooks/qemu.d/acme-accel")
    fault = module(lab, "scrub_info", records=0, health=True)["health"]["hook_fault"]
    lab.guest.shell.run("chmod +x /etc/libvirt/hooks/qemu.d/acme-accel")
    assert "libvirt does not call" in fault
    story.await_offered(lab, SECOND)


def test_the_certificate_says_what_was_read_back(lab):
    device = module(lab, "scrub_info", records=1)["devices"][0]
    (certificate,) = device["certificates"]
    assert [(step["method"], step["bytes"]) for step in certificate["steps"]] == [("bar", qemu.MEMORY_MIB << 20)]
    rom_hash = subprocess.check_output(["sha256sum", qemu.OPTION_ROM], text=True).split()[0]
    assert certificate["firmware"] == {"result": "matched", "evidence": {"rom_sha256": rom_hash}}


def test_with_the_service_down_and_placement_reset_the_hook_still_refuses(lab):
    story.boot(lab, "c", SECRET, SECOND)
    lab.guest.shell.run("systemctl stop accel-scrub; nova delete c")
    lab.placement.set_reserved(lab.placement.find(f"gpu01_{SECOND}"), 0)
    assert "has not been scrubbed" in story.force(lab, "d", SECOND)
    lab.guest.shell.run("systemctl start accel-scrub")
    wait_until(lambda: "clean, open" in status(lab, SECOND), "the scrub")
    assert qemu.is_zeroed(lab.directory, SECOND)


def test_the_control_with_the_scrub_taken_out_b_reads_the_secret(lab):
    def install(files):
        old = lab.guest.shell.run("systemctl show -P MainPID accel-scrub")
        lab.guest.shell.write(PROGRAM, pack(files), "755")
        wait_until(lambda: lab.guest.shell.run("systemctl show -P MainPID accel-scrub") not in (old, "0"), "a restart")

    files, name = sources(), "acme_accel/_agent/methods/bar.py"
    install({**files, name: files[name] + b"\nBar.run = lambda *_: Outcome(READ_BACK)\n"})
    story.boot(lab, "control-a", SECRET, SECOND)
    lab.guest.shell.run("nova delete control-a")
    story.await_offered(lab, SECOND)
    assert story.boot(lab, "control-b", address=SECOND) == [SECRET, SECRET]
    install(files)
    lab.guest.shell.run("nova delete control-b")
    story.await_offered(lab, SECOND)
    assert qemu.is_zeroed(lab.directory, SECOND)


def test_the_host_keeps_its_root_disk_its_network_and_a_mounted_drive(lab):
    name = lab.guest.shell.run(f"basename /sys/bus/pci/devices/{qemu.DRIVE}/nvme/*/nvme*n1")
    lab.guest.shell.run(f"mke2fs -q /dev/{name} && mount /dev/{name} /mnt")
    devices = module(lab, "pci_info", match={"address": [qemu.ROOT_DISK, qemu.NIC, qemu.DRIVE]})["devices"]
    disk, nic, drive = (" ".join(device["blockers"]) for device in devices)
    assert ("backs /dev/vda" in disk, "which is up" in nic, f"backs /dev/{name}" in drive) == (True, True, True)
    assert f"backs /dev/{name}" in module(lab, "vfio_binding", devices=[qemu.GPU_WITHOUT_ROM, qemu.DRIVE])["msg"]
    assert [story.driver_of(lab, each) for each in (qemu.GPU_WITHOUT_ROM, qemu.DRIVE)] == ["", "nvme"]
    lab.guest.shell.run("umount /mnt")
    assert module(lab, "vfio_binding", devices=[qemu.GPU_WITHOUT_ROM, qemu.DRIVE])["changed"]


def test_nova_never_hears_of_a_device_that_cannot_be_scrubbed(lab):
    devices = [{"name": "gpu", "match": {"address": qemu.GPU_WITHOUT_ROM}}]
    run = lab.playbook("register", "-e", json.dumps({"accel_devices": devices}))
    assert (run.recap()["changed"], "no known method scrubs this device" in run.output) == (0, True)
    assert story.is_offered(lab, qemu.GPU_WITHOUT_ROM) is None


def test_a_device_with_no_rom_is_enrolled_only_as_unchecked(lab):
    device = {"address": qemu.GPU_WITHOUT_ROM, "owner": "libvirt", "scrub": ["bar"]}
    assert "gives no evidence of its firmware" in module(lab, "scrub", devices=[device])["msg"]
    (enrolled,) = module(lab, "scrub", devices=[{**device, "firmware": "unchecked"}])["devices"]
    assert (enrolled["open"], enrolled["certificates"][0]["firmware"]["result"]) == (True, "unchecked")


def test_a_device_is_given_back_unless_it_may_hold_a_tenants_data(lab):
    lab.guest.shell.run("virsh destroy b")
    assert "may hold a tenant's data" in module(lab, "vfio_binding", devices=[DEVICE], state="absent")["msg"]
    assert module(lab, "vfio_binding", devices=[qemu.DRIVE], state="absent")["changed"]
    assert [story.driver_of(lab, address) for address in (DEVICE, qemu.DRIVE)] == ["vfio-pci", "nvme"]
