"""New kinds of device on a host that has a tenant, and what goes wrong there. These follow the main job, in order."""

import hashlib
import json

import pytest

from lab import story
from lab.environment import INVENTORY
from lab.guest import qemu
from lab.guest.nova_standin import instance_uuid
from lab.guest.qemu import SPARE_ACCELERATOR as SPARE
from lab.guest.qemu import TENANT_DRIVE as DRIVE
from lab.processes import wait_until
from lab.story import DEVICE, SECRET
from tests.support.awx import run_job
from tests.support.guest import VFS, device, is_locked, module

pytestmark = pytest.mark.xdist_group("guest")

SECOND = qemu.ACCELERATORS[1]
GRACE = 30
IMAGE = "/srv/scrub,1.img"
# A step that can be held up, and that leaves memory decoding off for the next.
GATE = b"""#!/bin/sh
(while [ -e /run/held-up ]; do sleep 1; done) &
wait
setpci -s "$1" COMMAND=0:2
echo '{"scrubbed": true, "verified": "read back"}'
"""
GATED = [{"command": {"program": "/srv/gate"}}, "bar"]
DEVICES = [
    {"name": "memory", "match": {"address": DEVICE}, "scrub": GATED},
    {"name": "second", "match": {"address": SECOND}},
    {"name": "drive", "match": {"address": DRIVE}, "grace": GRACE},
    {
        "name": "local",
        "match": {"address": SPARE},
        "owner": "libvirt",
        "scrub": [{"service_vm": {"image": IMAGE, "memory_mib": 32}}],
    },
]
SETTINGS = {
    "accel_devices": DEVICES,
    "accel_bmc": None,
    "accel_image": None,
    "accel_nested": [],
    "accel_metrics_dir": "/srv",
}
VOLUMES = ["/etc/libvirt/hooks", "/usr/local/lib/acme-accel", "/etc/acme-accel/managed", "/var/lib/acme-accel"]


def playbook(lab, name, **variables):
    return lab.playbook(name, "-e", json.dumps({**SETTINGS, **variables}))


@pytest.fixture(scope="module", autouse=True)
def run_with_new_devices(site):
    lab = site[0]
    shell = lab.guest.shell
    shell.write("/etc/libvirt/hooks/qemu", b'#!/bin/sh\necho "$1 $2" >> /run/own-hook.log\n', "755")
    shell.write("/srv/gate", GATE, "755")
    shell.write(IMAGE, lab.guest.assemble("service_vm", 0x7C00))
    shell.run("nova delete b")
    shell.start_tenant("force", "old", "--address", SPARE, "--secret", SECRET.decode())
    story.await_offered(lab, DEVICE)
    assert module(lab, "scrub", devices=[{"address": DEVICE, "scrub": GATED}], state="rebaselined", wait=False)[
        "changed"
    ]
    return playbook(lab, "site")


@pytest.fixture
def sh(lab):
    return lab.guest.shell.run


def await_metric(lab, sample):
    """Through the metrics, which cost the guest far less to read than a status does."""
    wait_until(lambda: sample in lab.guest.shell.run("cat /srv/acme_accel.prom"), sample, timeout=240, interval=1)


def await_state(lab, address, state):
    await_metric(lab, f'accel_scrub_state{{address="{address}",state="{state}"}} 1')


def await_log(lab, text):
    command = "journalctl -q -u accel-scrub -o cat --cursor-file /run/cursor"
    wait_until(lambda: text in lab.guest.shell.run(command), f"'{text}' in the journal", timeout=240, interval=1)


def holds_secret(lab, address):
    return qemu.memory_file(lab.directory, address).read_bytes()[:16] == SECRET


def fill_drive(lab):
    for file in qemu.namespace_files(lab.directory):
        with file.open("r+b") as namespace:
            namespace.write(SECRET * (qemu.NAMESPACE_MIB << 16))


def on_drive(lab):
    contents = b"".join(file.read_bytes() for file in qemu.namespace_files(lab.directory))
    return contents[:16] if contents == contents[:16] * (len(contents) // 16) else "a mixture"


def use_and_leave(lab, tenant):
    """As a build that was given the device, and is gone."""
    provider = lab.placement.find(f"gpu01_{DEVICE}")
    lab.placement.claim(provider, instance_uuid(tenant))
    with qemu.memory_file(lab.directory, DEVICE).open("r+b") as memory:
        memory.write(SECRET)
    lab.placement.release(instance_uuid(tenant))


def test_without_consent_the_run_does_what_is_safe_and_leaves_the_drive(lab, run_with_new_devices):
    run = run_with_new_devices
    assert (run.status, "run again with -e accel_erase=gpu01:drives" in run.output) == (2, True), run.output[-2000:]
    assert (on_drive(lab), story.is_offered(lab, DRIVE)) == (b"left by someone\n", False)
    assert story.is_offered(lab, DEVICE)


def test_memory_is_scrubbed_although_its_decoding_was_left_off(lab):
    use_and_leave(lab, "z")
    story.await_offered(lab, DEVICE)
    assert qemu.is_zeroed(lab.directory, DEVICE)


def test_the_tenant_that_was_there_keeps_its_device_and_the_hosts_own_hook_still_runs(lab, sh):
    assert (device(lab, SPARE)["tenant"], holds_secret(lab, SPARE)) == (instance_uuid("old"), True)
    assert sh("virsh domstate old") == "running"
    assert "old prepare" in sh("cat /run/own-hook.log")


def test_with_consent_the_drive_is_erased_with_its_detached_namespace_and_no_host_driver_sees_it(lab, sh):
    sh("dmesg --clear")
    answers = {**SETTINGS, "accel_scrub_state": "scrubbed", "accel_scrub_devices": "all", "accel_erase": "gpu*:drives"}
    job = run_job(lab.directory / "job", "scrub", INVENTORY, {"ACCEL_LAB_DIR": str(lab.directory)}, **answers)
    assert (job.status, f"{SPARE} has a tenant" in job.shown) == ("successful", True), job.shown[-2000:]
    assert (on_drive(lab), story.is_offered(lab, DRIVE)) == (bytes(16), True)
    (certificate,) = device(lab, DRIVE)["certificates"]
    (step,) = certificate["steps"]
    assert (step["erase"], step["bytes"]) == ("format user data erase", 2 * qemu.NAMESPACE_MIB << 20)
    assert (certificate["serial"], certificate["firmware"]["result"]) == ("QEMU NVMe Ctrl LAB2", "matched")
    assert "nvme" not in sh("dmesg")


def test_a_drive_that_was_attached_while_the_service_was_stopped_is_its_domains(lab, sh):
    xml = sh("cat /var/lib/libvirt/boot/b.xml").replace("bus='0x01'", "bus='0x06'")
    sh("systemctl stop accel-scrub; virsh define /dev/stdin", xml.encode())
    fill_drive(lab)
    sh("systemctl start accel-scrub")
    await_state(lab, DRIVE, "assigned")
    assert (on_drive(lab), device(lab, DRIVE)["tenant"]) == (SECRET, instance_uuid("b"))
    sh(f"virsh undefine b && accel-scrub retry {DRIVE} --erase")


def test_a_service_vm_scrubs_once_that_tenant_has_gone_and_reports_the_firmware(lab, sh):
    sh("virsh destroy old")
    await_state(lab, SPARE, "quarantined")
    assert (qemu.is_zeroed(lab.directory, SPARE), story.driver_of(lab, SPARE)) == (True, "vfio-pci")
    assert "Permission denied" in sh("journalctl -q -u libvirtd -o cat --grep driver_override")
    assert "no firmware baseline" in device(lab, SPARE)["reason"]
    (after,) = json.loads(sh(f"accel-scrub rebaseline {SPARE} --version REV1 --wait --json"))["devices"]
    assert (after["open"], after["certificates"][0]["firmware"]["evidence"]["version"]) == (True, "rev1")


def test_of_two_starts_at_once_one_gets_the_device(lab, sh):
    starts = (f"nova force {name} --address {SPARE} --secret {SECRET.decode()} 2>&1 &" for name in ("one", "two"))
    assert sh(f"{' '.join(starts)} wait").count("has not been scrubbed since its last tenant") == 1
    (winner,) = sh("virsh list --uuid").split()
    wait_until(lambda: holds_secret(lab, SPARE), "the winner to write")
    assert device(lab, SPARE)["tenant"] == winner


def test_a_service_vm_that_says_nothing_has_failed(lab, sh):
    # This boot sector resets the machine.
    lab.guest.shell.write(
        IMAGE, (b"\xb0\x06\xba\xf9\x0c\xee\xf4".ljust(510, b"\0") + b"\x55\xaa").ljust(1 << 20, b"\0")
    )
    sh("virsh destroy $(virsh list --uuid)")
    await_state(lab, SPARE, "quarantined")
    assert "gave no verdict" in device(lab, SPARE)["reason"]
    assert f"{SPARE} is quarantined" in sh("journalctl -q -u accel-scrub -p err -o cat")


def test_a_scrub_that_is_killed_hands_nothing_over_and_leaves_nothing_running(lab, sh):
    sh("touch /run/held-up")
    use_and_leave(lab, "a")
    await_state(lab, DEVICE, "scrubbing")
    gates = wait_until(lambda: (found := sh("pgrep -x gate || true").split())[1:] and found, "the step")
    assert device(lab, DEVICE)["progress"]["step"] == "command"
    sh(f"kill -9 $(ps -o sid= -p {gates[0]})")
    assert f"{DEVICE} is " in story.force(lab, "b")
    await_log(lab, "its scrub was cut short")
    assert set(gates) & set(sh("pgrep -x gate || true").split()) == set()
    assert (story.is_offered(lab, DEVICE), holds_secret(lab, DEVICE)) == (False, True)


def test_a_power_cut_in_mid_scrub_opens_nothing_dirty_and_a_stopped_tenant_keeps_its_drive(lab, sh):
    story.await_offered(lab, DRIVE)
    sh("nova boot keeper --alias drive")
    fill_drive(lab)
    await_state(lab, DEVICE, "scrubbing")
    sh("sync")
    lab.guest.stop()
    assert holds_secret(lab, DEVICE)
    # For the next test. QEMU reads a ROM only when it starts.
    rom = qemu.rom_file(lab.directory, SECOND)
    rom.write_bytes(rom.read_bytes()[:1000] + b"implant" + rom.read_bytes()[1007:])
    with story.watch(lab, [DEVICE]) as states:
        lab.guest.start()
        wait_until(lambda: lab.guest.is_ready, "the boot", timeout=600)
        story.await_offered(lab, DEVICE)
    assert states[DEVICE] == ["closed", "open, zeroed"]
    assert (is_locked(lab, DRIVE), "libvirtd.service" in sh("systemctl show -P Before accel-scrub")) == (True, True)
    sh("nova hard-reboot keeper")
    assert (on_drive(lab), device(lab, DRIVE)["tenant"]) == (SECRET, instance_uuid("keeper"))


def test_a_tenant_that_placement_forgets_keeps_its_drive_through_a_hard_reboot_and_nobody_gets_its_other_function(
    lab, sh
):
    sh("nova deallocate keeper; virsh 'destroy keeper; undefine keeper'")
    wait_until(lambda: device(lab, DRIVE)["grace_left"] is not None, "the tenancy to seem over")
    sh("virsh 'define /var/lib/libvirt/boot/keeper.xml; start keeper'")
    await_metric(lab, f'accel_scrub_forgotten{{address="{DRIVE}"}} 1')
    lab.placement.set_reserved(provider := lab.placement.find(f"gpu01_{DRIVE}"), 0)
    lab.placement.claim(provider, instance_uuid("keeper"))
    sh("virsh destroy keeper")
    assert f"{DRIVE} has not been scrubbed" in story.force(lab, "sly", qemu.SECOND_FUNCTION)
    assert (on_drive(lab), device(lab, DRIVE)["tenant"]) == (SECRET, instance_uuid("keeper"))


def test_a_device_whose_rom_changed_meanwhile_is_quarantined_until_it_is_rebaselined(lab):
    await_state(lab, SECOND, "quarantined")
    assert ("its firmware has changed" in device(lab, SECOND)["reason"], story.is_offered(lab, SECOND)) == (True, False)
    assert "Name the version" in lab.guest.shell.attempt(f"accel-scrub rebaseline {SECOND}").stderr
    version = hashlib.sha256(qemu.rom_file(lab.directory, SECOND).read_bytes()).hexdigest()
    (after,) = module(lab, "scrub", devices=[SECOND], state="rebaselined", version=version)["devices"]
    assert (after["open"], after["certificates"][0]["firmware"]["result"]) == (True, "rebaselined")


def test_in_that_boot_no_host_driver_saw_the_tenants_drive_although_it_took_the_one_given_back(lab, sh):
    probed = sh("dmesg | grep 'nvme.*pci function'")
    assert (DRIVE in probed, qemu.DRIVE in probed) == (False, True)
    assert {story.driver_of(lab, address) for address in (DRIVE, *VFS)} == {"vfio-pci"}


def test_a_full_disk_hands_nothing_over_and_scrubs_nothing_until_there_is_room(lab, sh):
    sh("cd /var/lib/acme-accel && cp ledger.db /run && mount -t tmpfs -o size=1m full . && cd . && cp /run/ledger.db .")
    sh("cat /dev/zero > /var/lib/acme-accel/filler || true")
    assert "disk is full" in story.force(lab, "c")
    use_and_leave(lab, "c")
    await_log(lab, f"{DEVICE} waits: the ledger")
    assert (story.is_offered(lab, DEVICE), holds_secret(lab, DEVICE), on_drive(lab)) == (False, True, SECRET)
    sh("umount --lazy /var/lib/acme-accel")
    story.await_offered(lab, DEVICE)
    assert qemu.is_zeroed(lab.directory, DEVICE)


def test_a_corrupt_ledger_closes_everything_and_a_rebaseline_leaves_the_tenant_its_drive(lab, sh):
    sh("dd if=/dev/urandom of=/var/lib/acme-accel/ledger.db bs=4k count=3 conv=notrunc")
    assert "the ledger" in story.force(lab, "d")
    wait_until(lambda: not story.is_offered(lab, DEVICE), "the provider to close")
    await_metric(lab, "accel_scrub_ledger_readable 0")
    sh("mv /var/lib/acme-accel/ledger.db /root")
    options = {"state": "rebaselined", "hypervisor": "gpu01", "erase": ["gpu01:drives"]}
    assert module(lab, "scrub", devices=[DEVICE, DRIVE], **options)["devices"][0]["open"]
    assert (on_drive(lab), device(lab, DRIVE)["tenant"]) == (SECRET, instance_uuid("keeper"))


def test_the_new_ledger_does_not_take_the_changed_rom_for_a_baseline(lab, sh):
    # As after a reinstall. Its provider has the first baseline, because no playbook has run since the rebaseline.
    sh(f"rm /etc/acme-accel/managed/{SECOND}")
    assert (
        "differs from what its provider has on record"
        in module(lab, "scrub", devices=[SECOND], hypervisor="gpu01")["msg"]
    )


def test_libvirt_in_a_container_opens_nothing_until_it_has_every_volume(lab, sh):
    def restart_with(volumes):
        # As kolla runs it: with the host's /run, /dev and process ids, and files of its own.
        lines = [
            "[Service]",
            "Environment=LIBVIRTD_ARGS=",
            "EnvironmentFile=",
            "BindPaths=/srv/virsh:/usr/local/bin/virsh",
        ]
        lines += [f"TemporaryFileSystem={path}" for path in VOLUMES if path not in volumes]
        lab.guest.shell.write("/run/systemd/system/libvirtd.service.d/container.conf", "\n".join(lines).encode())
        sh("systemctl daemon-reload && systemctl restart libvirtd")

    sh("mv /usr/bin/virsh /srv && touch /usr/local/bin/virsh")
    restart_with([path for path in VOLUMES if path != "/etc/acme-accel/managed"])
    await_log(lab, "sees other files")
    assert not story.is_offered(lab, DEVICE)
    restart_with(VOLUMES)
    story.await_offered(lab, DEVICE)
