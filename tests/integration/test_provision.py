"""The provision playbook against the simulator."""

import re
import shlex

import pytest

from lab.playbooks import start_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION, FACTORY_VERSION
from tests.support.services import host_variables, in_production


def host_starts(machine):
    return [entry["health"] for entry in machine.world.journal if "health" in entry]


def test_cards_first_and_side_by_side_with_no_password_shown_at_any_verbosity(new_machine, playbook):
    machine = new_machine(cards=2)
    machine.world.delays.transfer = 12
    variables = host_variables(machine)
    first = playbook("provision", "-vvvvvv", "--diff", "-e", "accel_erase=gpu*:os", gpu01=variables)
    assert first.status == 0, first.output
    events = machine.world.events()
    assert events.index(("dpu1", "update started")) < events.index(("dpu0", "installed"))
    assert max(events.index((card, "installed")) for card in ("dpu0", "dpu1")) < events.index(("gpu01", "reset"))
    assert host_starts(machine) == ["OK", "OK"]
    assert [name for name, bmc in machine.bmcs.items() if bmc["password"] in first.output] == []

    machine.world.journal.clear()
    assert playbook("provision", gpu01=variables).recap()["changed"] == 0
    assert machine.world.writes() == []
    assert [part.sessions for part in (machine.server, *machine.cards)] == [{}, {}, {}]


def test_a_bad_card_keeps_its_own_host_down_and_holds_up_no_other(new_machine, playbook):
    slow, good = new_machine("gpu01"), new_machine("gpu02")
    slow.server.has_os = good.server.has_os = True
    slow.world.delays.transfer = 600

    def start_and_only_then_fail_the_other(start=good.server.os.start):
        start()
        with slow.world.lock:
            slow.world.set_fault("dpu0", "bad_bundle")
            slow.world.delays.transfer = 0
            for task in slow.cards[0].tasks.values():
                slow.cards[0]._finish_transfer(task, BUNDLE_VERSION)

    good.server.os.start = start_and_only_then_fail_the_other
    run = playbook("provision", gpu01=host_variables(slow), gpu02=host_variables(good))
    assert (run.recap("gpu01")["failed"], run.recap("gpu02")["failed"]) == (1, 0)
    assert "gpu01: dpu0: its update failed" in run.output
    assert (host_starts(slow), host_starts(good)) == ([], ["OK"])
    assert slow.bmcs["dpu0"]["password"] not in run.output
    assert "Traceback" not in run.output


def test_the_flags_that_a_refusal_prints_are_the_ones_that_work(new_machine, playbook):
    machine = new_machine(cards=2)
    machine.server.has_os = True
    for card in machine.cards:
        card.installed = ""
    refused = playbook("provision", gpu01=host_variables(machine))
    flags = re.search(r"Run again with (-e \S+)$", refused.output, re.MULTILINE)
    assert flags[1] == "-e accel_erase=gpu01:dpu0,gpu01:dpu1"
    assert playbook("provision", *shlex.split(flags[1]), gpu01=host_variables(machine)).status == 0


def test_a_running_server_is_left_alone_until_it_may_be_interrupted(machine, playbook):
    variables = host_variables(in_production(machine, FACTORY_VERSION))
    assert "accel_interrupt=gpu01" in playbook("provision", gpu01=variables).output
    planned = playbook("provision", "--check", "--diff", "-e", "accel_interrupt=gpu01", gpu01=variables)
    assert (planned.status, bool(re.search(rf"(?m)^\+.*version.*{BUNDLE_VERSION}", planned.output))) == (0, True)
    assert machine.world.writes() == []
    assert playbook("provision", "-e", "accel_interrupt=gpu01", gpu01=variables).status == 0
    assert (machine.cards[0].installed, host_starts(machine)) == (BUNDLE_VERSION, ["OK"])


def test_a_card_that_fails_when_its_host_starts_fails_the_server(machine, playbook):
    machine.server.has_os, machine.cards[0].installed = True, BUNDLE_VERSION
    machine.server.os.start = lambda start=machine.server.os.start: (
        start(),
        machine.world.set_fault("dpu0", "unhealthy"),
    )
    assert "gpu01: dpu0: its BMC reports it unhealthy" in playbook("provision", gpu01=host_variables(machine)).output


@pytest.mark.parametrize(
    "event", [("dpu0", "update started"), ("gpu01", "installer started")], ids=lambda each: each[0]
)
def test_a_run_that_is_killed_is_finished_by_the_next(machine, playbook, inventory, tmp_path, event):
    setattr(machine.world.delays, "transfer" if event[0] == "dpu0" else "os_install", 10)
    variables, consent = host_variables(machine), ("-e", "accel_erase=gpu01:os")
    with start_playbook(tmp_path, inventory(gpu01=variables), "provision", *consent):
        wait_until(lambda: event in machine.world.events(), "the moment to kill it")
    assert playbook("provision", *consent, gpu01=variables).status == 0
    assert (machine.world.events().count(event), machine.server.media) == (1, None)


def test_check_mode_takes_a_server_that_is_off_through_site_without_a_write(machine, playbook):
    devices = {"accel_devices": [{"name": "h100", "match": {"kind": "gpu"}}]}
    run = playbook("site", "--check", "--diff", gpu01=host_variables(machine) | devices)
    assert (run.status, bool(re.search(r"(?m)^\+.*stage.*setup", run.output)), machine.world.writes()) == (0, True, [])


def test_a_mistake_in_the_inventory_stops_its_server_before_any_request(machine, playbook):
    variables = host_variables(machine)
    variables["accel_nested"][0]["verison"] = "1"
    run = playbook(
        "site",
        "-vvv",
        gpu01=variables,
        nothing_declared={"ansible_host": "127.0.0.1", "ansible_port": machine.server.os.ssh_port},
    )
    assert "gpu01: accel_nested: dpu0: unknown key" in run.output
    assert machine.bmcs["dpu0"]["password"] not in run.output
    assert machine.world.journal == []
    assert [run.recap("nothing_declared")[key] for key in ("changed", "failed", "unreachable")] == [0, 0, 0]
