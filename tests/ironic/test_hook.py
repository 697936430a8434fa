"""The playbook and the inventory plugin, against real Ironic and the simulator."""

import json
import sqlite3
from contextlib import closing

import pytest

from lab.errors import LabError
from lab.playbooks import run_playbook, start_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION
from tests.support.awx import run_job
from tests.support.ironic import cards_without_passwords, gate
from tests.support.programs import list_inventory
from tests.support.services import host_variables, in_setup

pytestmark = pytest.mark.xdist_group("ironic")


@pytest.fixture
def source(tmp_path):
    def write(**options):
        (tmp_path / "lab.ironic.yml").write_text(json.dumps({"plugin": "acme.accel.ironic", "cloud": "lab", **options}))
        return tmp_path / "lab.ironic.yml"

    return write


def enrol(ironic, machine, *verbs):
    name = machine.server.name
    ironic.enrol(name, machine.bmcs[name], driver_info={"accel_nested": cards_without_passwords(machine)})
    ironic.move(name, *verbs)


def test_each_node_is_provided_after_its_cards_and_one_with_a_bad_card_is_not(ironic, new_machine, source, tmp_path):
    machines = good, bad = new_machine("gpu01"), new_machine("gpu02")
    bad.world.set_fault("dpu0", "bad_image")
    enrol(ironic, good, "manage", "provide")
    enrol(ironic, bad)
    ironic.enrol("tenant", driver_info={"redfish_address": "127.0.0.1:1", "accel_nested": [{"name": "dpu0"}]})
    ironic.move("tenant", "manage", "provide", "active")
    (tmp_path / "host_vars").mkdir()
    for machine in machines:
        name = machine.server.name
        variables = {
            **{key: host_variables(machine)[key] for key in ("ansible_host", "ansible_port")},
            "accel_boot_timeout": 10,
            "accel_bmc_defaults": {key: machine.bmcs[name][key] for key in ("password", "ca_path")},
            "accel_card_bmc_defaults": {key: machine.bmcs["dpu0"][key] for key in ("username", "password")},
        }
        (tmp_path / f"host_vars/{name}.yml").write_text(json.dumps(variables))

    run = run_playbook(
        tmp_path, source(), "ironic_hook", "-vvvv", "-e", "accel_ironic_children=yes", "-e", "accel_erase=gpu02:os"
    )
    assert [run.recap(name)["failed"] for name in ("gpu01", "gpu02", "tenant")] == [0, 1, 0], run.output[-3000:]
    assert "tenant was left alone: it is active" in run.output
    assert [bmc for machine in machines for bmc in machine.bmcs.values() if bmc["password"] in run.output] == []

    node = ironic.node("gpu01")
    assert (node["provision_state"], node["maintenance"], node["power_state"]) == ("available", False, "power off")
    (card,) = node["extra"]["accel_gate"]["cards"]
    assert (card["serial"], card["version"]) == (good.cards[0].serial, BUNDLE_VERSION)
    power = [event for part, event in good.world.events() if part == "gpu01" and event.startswith(("power", "os"))]
    assert power == ["power on", "power off"]
    child = ironic.node("gpu01-dpu0")
    assert (child["parent_node"], child["extra"]["accel_gate"]["version"]) == (node["uuid"], BUNDLE_VERSION)
    assert "redfish_password" not in child["driver_info"]

    node = ironic.node("gpu02")
    assert node["provision_state"] == "manageable"
    assert node["maintenance_reason"].startswith("acme.accel: failed: gpu02: dpu0: its update failed")
    with pytest.raises(LabError, match="400"):
        ironic.move("gpu02", "active")

    good.world.journal.clear()
    again = run_playbook(tmp_path, source(), "ironic_hook", "acme.accel.provision", "--limit", "gpu01")
    assert (again.status, again.recap()["changed"], good.world.writes()) == (0, 0, [])
    assert "passed over  0:00  its cards are brought up by acme.accel.ironic_hook" in again.output

    ironic.power("gpu01", "power on")
    ironic.power("gpu01", "power off")
    assert (ironic.node("gpu01")["last_error"], good.world.events()[-1]) == (None, ("gpu01", "power off"))


def test_the_control_ironic_turns_off_a_server_that_is_started_behind_its_back(ironic, machine):
    enrol(ironic, machine, "manage")
    in_setup(machine)
    # The sync may still be trying, for half a minute, to reach a BMC of the test before.
    assert wait_until(lambda: ("gpu01", "power off") in machine.world.events(), "Ironic's power sync")


def test_a_killed_run_is_finished_by_a_job_as_awx_starts_it(ironic, machine, inventory, tmp_path):
    enrol(ironic, machine, "manage", "provide")
    hosts = inventory(gpu01=host_variables(machine) | {"accel_cloud": "lab"})
    planned = run_playbook(tmp_path, hosts, "ironic_hook", "--check", "--diff")
    assert (planned.status, ironic.node("gpu01")["maintenance"], machine.world.writes()) == (0, False, [])
    with start_playbook(tmp_path, hosts, "ironic_hook"):
        wait_until(lambda: ("dpu0", "update started") in machine.world.events(), "the moment to kill it")
    assert "held until" in ironic.node("gpu01")["maintenance_reason"]
    job = run_job(tmp_path / "job", "ironic_hook", hosts, {})
    assert (job.status, ironic.node("gpu01")["provision_state"]) == ("successful", "available"), job.shown[-3000:]
    artifact = job.artifacts["acme_accel_ironic_hook_gpu01"]
    assert (artifact["outcome"], artifact["cards"][0]["version"]) == ("done", BUNDLE_VERSION)
    assert machine.world.events().count(("dpu0", "update started")) == 1


def test_the_inventory_has_the_serial_numbers_that_inspection_found(ironic, source, tmp_path):
    inspected = {"found": " 7XK2Q93", "blank": "To Be Filled By O.E.M.", "unkept": None}
    for number, (name, serial) in enumerate(inspected.items(), start=1):
        ironic.enrol(name, driver_info={"redfish_address": f"127.0.0.1:{number}"})
        # The lab's Ironic inspects nothing, so this is written where an inspection leaves it.
        with closing(sqlite3.connect(ironic.database)) as database, database:
            database.execute("UPDATE nodes SET inspection_finished_at = datetime() WHERE name = ?", [name])
            if serial:
                database.execute(
                    "INSERT INTO node_inventory (node_id, inventory_data, plugin_data, version) "
                    "SELECT id, ?, '{}', '1.0' FROM nodes WHERE name = ?",
                    [json.dumps({"system_vendor": {"serial_number": serial}}), name],
                )

    def serials(**options):
        hosts = list_inventory(tmp_path, source(**options))[1]["_meta"]["hostvars"]
        return [hosts[name]["accel_bmc"].get("serial") for name in inspected]

    assert (serials(), serials(serials=False)) == (["7XK2Q93", None, None], [None] * 3)
    assert "7XK2Q93, BMC 127.0.0.1:1" in gate(ironic, node="found")["reason"]


def test_the_inventory_has_each_server_once_with_its_cards_and_no_password(ironic, source, tmp_path):
    def bmc(name):
        return {"redfish_address": f"{name}.example.org", "redfish_username": "root", "redfish_password": "hunter2"}

    declared = [{"name": "dpu0", "version": "{{ 6 * 7 }}", "bmc": {"address": "dpu.example.org"}}]
    first = {"redfish_system_id": "/redfish/v1/Systems/1", "redfish_verify_ca": "False", "accel_nested": declared}
    ironic.enrol("gpu01", driver_info=bmc("a") | first, resource_class="h100")
    ironic.enrol("gpu02", driver_info=bmc("b"), extra={"accel_nested": declared, "password": "hunter2"})
    ironic.enrol("gpu02-dpu1", driver_info=bmc("c"), parent_node=ironic.node("gpu02")["uuid"])
    leaky = [{"name": "dpu0", "bmc": {"address": "dpu.example.org", "password": "hunter2"}}]
    ironic.enrol("leaky", driver_info=bmc("d") | {"accel_nested": leaky})
    ironic.enrol("mistyped", driver_info=bmc("e") | {"accel_nested": [{"name": "dpu0", "verison": "1"}]})
    ironic.enrol("plain")
    path = source(
        page_size=2,
        keyed_groups=[{"key": "ironic.resource_class", "prefix": "class"}],
        groups={"carded": "accel_nested is defined"},
    )

    printed, listed = list_inventory(tmp_path, path)
    hosts = listed["_meta"]["hostvars"]
    assert listed["accel_servers"]["hosts"] == ["gpu01", "gpu02", "leaky", "mistyped", "plain"]
    assert (listed["class_h100"]["hosts"], listed["carded"]["hosts"]) == (["gpu01"], ["gpu01", "gpu02"])
    assert hosts["gpu01"]["accel_bmc"] == {
        "address": "https://a.example.org/redfish/v1/Systems/1",
        "username": "root",
        "validate_certs": False,
    }
    assert (hosts["gpu01"]["accel_nested"], '"__ansible_unsafe": "{{ 6 * 7 }}"' in printed) == (declared, True)
    assert hosts["gpu02"]["accel_nested"] == [
        {"name": "dpu1", "bmc": {"address": "https://c.example.org", "username": "root"}}
    ]
    assert ("hunter2" in printed, "Take that out" in hosts["leaky"]["accel_source_problem"]) == (False, True)
    assert "Did you mean" in run_playbook(tmp_path, path, "ironic_hook", "--limit", "mistyped").output


def test_a_server_that_awaits_adoption_is_not_provided(ironic, machine, inventory, tmp_path):
    enrol(ironic, machine, "manage")
    hosts = inventory(gpu01=host_variables(machine) | {"accel_cloud": "lab"})
    run = run_playbook(tmp_path, hosts, "ironic_hook", "-e", "accel_interrupt=gpu01")
    assert (run.status, ironic.node("gpu01")["provision_state"], machine.world.writes()) == (0, "manageable", [])
    assert "accel_erase=gpu01:os" in run.output
