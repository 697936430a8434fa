"""The playbook, the CronJob's command and the inventory plugin, against a real API server and the simulator."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.playbooks import run_playbook, start_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION
from tests.support.metal3 import CARDS, MANIFESTS, PAUSED, READY
from tests.support.programs import ansible, list_inventory

pytestmark = pytest.mark.xdist_group("metal3")


def trust(path, *machines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(Path(machine.bmcs["dpu0"]["ca_path"]).read_text() for machine in machines))
    return str(path)


@pytest.fixture
def cron_job(tmp_path, monkeypatch):
    """Runs the container's command, with its volumes and its environment, under tmp_path."""
    (job,), (files,) = ([each for each in MANIFESTS if each["kind"] == kind] for kind in ("CronJob", "ConfigMap"))
    (container,) = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    mounts = {mount["name"]: tmp_path / mount["mountPath"][1:] for mount in container["volumeMounts"]}
    mounts["inventory"].mkdir(parents=True)
    for name, text in files["data"].items():
        (mounts["inventory"] / name).write_text(text)
    for variable in container["env"]:
        monkeypatch.setenv(variable["name"], variable.get("value", "metal3").replace("/etc/", f"{tmp_path}/etc/"))
    command = [argument.replace("/etc/", f"{tmp_path}/etc/") for argument in container["args"]]
    return mounts["ca"] / "ca.pem", lambda *more: ansible(tmp_path, *command, *more)


def test_a_job_does_not_spin_while_it_waits(cron_job):
    command = [Path(sys.executable).with_name("ansible-config"), "dump", "--only-changed"]
    settings = subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, text=True)
    assert "/etc/acme-accel/inventory/ansible.cfg) = 0.05" in settings


def test_two_jobs_at_once_flash_each_card_once_and_release_only_the_healthy_host(metal3, new_machine, cron_job):
    machines = good, bad = new_machine("gpu01"), new_machine("gpu02")
    bad.world.set_fault("dpu0", "bad_image")
    for machine in machines:
        metal3.add_machine(machine)
    metal3.add("gpu03", bmc={"address": "redfish://127.0.0.1:1", "credentialsName": "missing"})
    authority, run = cron_job
    trust(authority, *machines)

    with ThreadPoolExecutor(2) as pool:
        output = "".join(done.stdout + done.stderr for done in pool.map(run, ["-vvvv", "--diff"]))
    assert [machine.world.events().count(("dpu0", "update started")) for machine in machines] == [1, 1], output[-3000:]
    assert output.count("gpu01 was left alone: it is held until") == 1
    assert [bmc for machine in machines for bmc in machine.bmcs.values() if bmc["password"] in output] == []
    assert metal3.token not in output

    assert (PAUSED in metal3.annotations(), metal3.result()["cards"][0]["version"]) == (False, BUNDLE_VERSION)
    assert (metal3.labels()[READY], metal3.labels()["acme.accel/dpu-count"]) == ("true", "1")
    assert [event for part, event in good.world.events() if part == "gpu01" and "power" in event] == [
        "power on",
        "power off",
    ]
    assert [(PAUSED in metal3.annotations(name), metal3.labels(name)) for name in ("gpu02", "gpu03")] == [
        (True, {})
    ] * 2
    assert metal3.result("gpu02")["reason"].startswith("gpu02: dpu0: its update failed")
    assert 'secrets "missing" not found' in metal3.result("gpu03")["reason"]

    bad.world.journal.clear()
    assert (run().returncode, bad.world.journal) == (0, [])


def test_a_killed_run_is_finished_by_the_next_and_a_host_can_be_checked_again(metal3, machine, inventory, tmp_path):
    metal3.add_machine(machine)
    authority = {"ca_path": trust(tmp_path / "ca.pem", machine)}
    hosts = inventory(gpu01={"accel_bmc_defaults": authority, "accel_card_bmc_defaults": authority})
    before = metal3.host()
    planned = run_playbook(tmp_path, hosts, "metal3_hook", "--check", "--diff")
    assert (planned.status, metal3.host(), machine.world.writes()) == (0, before, []), planned.output
    with start_playbook(tmp_path, hosts, "metal3_hook"):
        wait_until(lambda: ("dpu0", "update started") in machine.world.events(), "the moment to kill it")
    assert (run_playbook(tmp_path, hosts, "metal3_hook").status, metal3.labels()[READY]) == (0, "true")
    assert machine.world.events().count(("dpu0", "update started")) == 1

    machine.world.set_fault("dpu0", "unhealthy")
    run = run_playbook(tmp_path, hosts, "metal3_hook", "-e", "accel_rearm=gpu* accel_boot_timeout=2")
    assert (run.recap()["failed"], metal3.annotations()[PAUSED], READY in metal3.labels()) == (1, "acme.accel", False)


def test_the_inventory_has_each_host_once_with_its_cards_and_no_password(metal3, machine, tmp_path):
    metal3.add_machine(machine)
    metal3.add("ipmi", {}, labels={"rack": "7"}, bmc={"address": "ipmi://192.0.2.1", "credentialsName": "any"})
    redfish = {"address": "redfish://bmc.example.org", "credentialsName": "any", "disableCertificateVerification": True}
    mistakes = {
        "not YAML or JSON, at line 2": "- name: a\n - password: hunter2",
        "not a list of cards": "name: dpu0",
        "unknown key 'password'": "[{name: a, bmc: {address: a, credentialsName: a, password: hunter2}}]",
        "'credentialsName' is missing": "[{name: a, bmc: {address: a}}]",
        "holds credentials": "[{name: a, image: 'http://me:hunter2@images/a'}]",
        "YAML has read version as a number": "[{name: a, version: 2.10}]",
    }
    for number, cards in enumerate(mistakes.values()):
        metal3.add(f"bad{number}", {CARDS: cards}, bmc=redfish)
    metal3.add("unverified", {}, bmc=redfish)
    source = {"plugin": "acme.accel.metal3", "namespace": "metal3", "page_size": 2, "groups": {"gated": "metal3.gated"}}
    path = tmp_path / "lab.metal3.yml"
    path.write_text(json.dumps({**source, "keyed_groups": [{"key": "metal3.labels.rack", "prefix": "rack"}]}))

    printed, listed = list_inventory(tmp_path, path)
    hosts = listed["_meta"]["hostvars"]
    assert len(listed["accel_servers"]["hosts"]) == 9
    assert (listed["gated"]["hosts"], listed["rack_7"]["hosts"]) == (["gpu01"], ["ipmi"])
    assert [(card["name"], list(card["bmc"])) for card in hosts["gpu01"]["accel_nested"]] == [("dpu0", ["address"])]
    assert ("accel_bmc" in hosts["ipmi"], hosts["unverified"]["accel_bmc"]["validate_certs"]) == (False, False)
    assert [each for n, each in enumerate(mistakes) if each not in hosts[f"bad{n}"]["accel_source_problem"]] == []
    assert [
        each
        for each in ("hunter2", metal3.token, *(bmc["password"] for bmc in machine.bmcs.values()))
        if each in printed
    ] == []


def test_one_name_in_two_namespaces_is_an_error(metal3, tmp_path):
    metal3.add()
    metal3.add(namespace="other")
    admin = metal3.api.write_kubeconfig(tmp_path / "admin", metal3.api.token)
    (tmp_path / "metal3.yml").write_text(json.dumps({"plugin": "acme.accel.metal3", "kubeconfig": str(admin)}))
    done = ansible(tmp_path, "ansible-inventory", "-i", tmp_path / "metal3.yml", "--list")
    assert "both metal3 and other have a host gpu01" in " ".join(done.stderr.split())


def test_a_host_whose_bmc_is_not_the_one_that_was_inspected_is_not_written_to(metal3, machine, tmp_path):
    metal3.add_machine(machine)
    metal3.set_state("available")
    metal3.edit("gpu01/status", status={"hardware": {"systemVendor": {"serialNumber": "ANOTHER"}}})
    path = tmp_path / "lab.metal3.yml"
    path.write_text(json.dumps({"plugin": "acme.accel.metal3", "namespace": "metal3"}))
    authority = {"ca_path": trust(tmp_path / "ca.pem", machine)}
    defaults = json.dumps({"accel_bmc_defaults": authority, "accel_card_bmc_defaults": authority})
    run = run_playbook(tmp_path, path, "metal3_hook", "-e", defaults)
    assert ("another server than ANOTHER" in " ".join(run.output.split()), machine.world.writes()) == (True, [])
