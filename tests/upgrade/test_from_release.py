"""An upgrade from the released main on the real guest, beside a running and a stopped tenant."""

import json
import subprocess

from lab import story
from lab.environment import INVENTORY, run_lab
from lab.guest import qemu
from lab.playbooks import PROJECT, run_playbook
from tests.support.guest import is_locked

RELEASE = "db04c0f"
TENANTS = {"running": qemu.ACCELERATORS[0], "stopped": qemu.ACCELERATORS[1]}


def test_both_tenants_keep_their_data_and_every_record_is_still_there(tmp_path):
    archive = subprocess.check_output(["git", "archive", RELEASE, "ansible_collections"], cwd=PROJECT)
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive, check=True)
    secrets = {name: name.encode().ljust(16, b"!") for name in TENANTS}
    with run_lab(tmp_path) as lab:

        def records():
            devices = json.loads(lab.guest.shell.run("accel-scrub history --last -1 --json"))["devices"]
            return [(each["tenant"], each["baseline"], each["certificates"], each["history"]) for each in devices]

        run = run_playbook(tmp_path, INVENTORY, "site", *story.FIRST_RUN, collections=tmp_path)
        assert run.status == 0, run.output[-2000:]
        for name, address in TENANTS.items():
            story.boot(lab, name, secrets[name], address)
        lab.guest.shell.run("virsh destroy stopped")
        before = records()

        assert [story.run_site(lab).recap()["changed"] > 0 for _ in range(2)] == [True, False]
        assert (records(), lab.guest.shell.run("virsh domstate running")) == (before, "running")
        assert is_locked(lab, TENANTS["stopped"])
        assert {name: story.hard_reboot(lab, name)[0] for name in TENANTS} == secrets
        lab.guest.shell.run("nova delete stopped")
        story.await_offered(lab, TENANTS["stopped"])
        assert story.boot(lab, "next", address=TENANTS["stopped"]) == [bytes(16)] * 2
