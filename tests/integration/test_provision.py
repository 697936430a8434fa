"""The provision playbook against the simulator, in the worker and with ordinary modules."""

import re
import shlex

import pytest

from lab.playbooks import start_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION, FACTORY_VERSION
from tests.support.services import PATHS, host_variables, in_production

pytestmark = pytest.mark.parametrize("path", PATHS)


def host_starts(machine):
    return [entry["health"] for entry in machine.world.journal if "health" in entry]


def test_cards_first_and_side_by_side_with_no_password_shown_at_any_verbosity(new_machine, playbook, path):
    machine = new_machine(cards=["bluefield3"] * 2)
    machine.world.delays.transfer = 3
    variables = host_variables(machine)
    first = playbook("provision", "-vvvvvv", "--diff", "-e", "accel_erase=gpu*:os", gpu01=variables)
    assert first.status == 0, first.output
    assert ("Using module file" in first.output) == (path == "as a module")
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
            slow.world.set_fault("dpu0", "bad_image")
            slow.world.delays.transfer = 0
            for task in slow.cards[0].tasks.listed.values():
                slow.cards[0].finish_transfer(task, BUNDLE_VERSION)

    good.server.os.start = start_and_only_then_fail_the_other
    run = playbook("provision", gpu01=host_variables(slow), gpu02=host_variables(good))
    assert (run.recap("gpu01")["failed"], run.recap("gpu02")["failed"]) == (1, 0)
    assert "gpu01: dpu0: its update failed" in run.output
    assert (host_starts(slow), host_starts(good)) == ([], ["OK"])
    assert slow.bmcs["dpu0"]["password"] not in run.output
    assert "Traceback" not in run.output


def test_the_flags_that_a_refusal_prints_are_the_ones_that_work(new_machine, playbook):
    machine = new_machine(cards=["bluefield3"] * 2)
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
    run = playbook("provision", gpu01=host_variables(machine))
    assert run.status != 0
    assert "gpu01: dpu0: its BMC reports it unhealthy" in run.output
    assert ["gpu01", "dpu0", "failed"] in [line.split()[:3] for line in run.output.splitlines()]


STAGES = {
    "powering on": ("bluefield3", "post", ("gpu01", "power on")),
    "sending a bundle": ("bluefield3", "transfer", ("dpu0", "update started")),
    "downloading an iso": ("ipu", "transfer", ("dpu0", "update started")),
    "installing a card": ("standard", "card_install", ("dpu0", "installer started")),
    "installing the host": ("bluefield3", "os_install", ("gpu01", "installer started")),
}


@pytest.mark.parametrize("stage", STAGES)
def test_a_run_that_is_killed_is_finished_by_the_next(new_machine, playbook, inventory, tmp_path, stage):
    family, delay, event = STAGES[stage]
    machine = new_machine(cards=[family])
    machine.server.has_os = delay != "os_install"
    setattr(machine.world.delays, delay, 3 if delay == "post" else 6)
    variables = host_variables(machine) | ({"accel_boot_timeout": 20} if delay == "post" else {})
    consent = ("-e", "accel_erase=gpu01:os,gpu01:dpu0")
    with start_playbook(tmp_path, inventory(gpu01=variables), "provision", *consent):
        wait_until(lambda: event in machine.world.events(), "the moment to kill it")
    run = playbook("provision", *consent, gpu01=variables)
    assert run.status == 0, run.output
    events = machine.world.events()
    assert (events.count(event), events.count(("dpu0", "installed")), machine.server.drive.image) == (1, 1, None)
    assert set(host_starts(machine)) == {"OK"}


def test_every_family_in_one_server_side_by_side_or_in_order(new_machine, playbook):
    machine = new_machine(cards=["ipu", "ipu", "standard", "bluefield2", "bluefield3"])
    machine.server.has_os, machine.world.delays.card_install = True, 1
    ipu, second_ipu, _, _, last = machine.cards
    variables = host_variables(machine) | {"accel_boot_timeout": 2}
    variables["accel_nested"][3]["after"] = ["dpu0", "dpu2"]
    variables["accel_nested"][4]["after"] = "dpu3"
    # The first IPU's install ends only once the second has begun, and the last card's BMC is behind the first.
    finish = ipu._finish_install
    ipu._finish_install = lambda: (
        finish()
        if ("dpu1", "installer started") in machine.world.events()
        else ipu._boot.after(0.2, ipu._finish_install)
    )
    last.is_reachable = lambda: ipu.running and last._bmc_up
    run = playbook("provision", "-e", "accel_erase=gpu01:dpu0,gpu01:dpu1,gpu01:dpu2", gpu01=variables)
    assert run.status == 0, run.output
    at = machine.world.events().index
    assert max(at(("dpu0", "running")), at(("dpu2", "running"))) < at(("dpu3", "update started"))
    assert at(("dpu3", "installed")) < at(("dpu4", "update started"))
    assert (host_starts(machine), second_ipu.drive.image) == (["OK"], None)
    machine.world.journal.clear()
    assert (playbook("provision", gpu01=variables).recap()["changed"], machine.world.writes()) == (0, [])


def test_modes_change_with_one_power_cycle_before_the_host_starts(new_machine, playbook):
    machine = new_machine(cards=["bluefield3", "bluefield2"])
    machine.server.has_os, machine.world.delays.card_boot = True, 0.6
    machine.cards[0]._next_mode = "NicMode"
    variables = host_variables(machine)
    variables["accel_nested"][0]["mode"], variables["accel_nested"][1]["mode"] = "dpu", "NIC"
    run = playbook("provision", gpu01=variables)
    assert run.status == 0, run.output
    assert [(card.mode, card.installed) for card in machine.cards] == [
        ("DpuMode", BUNDLE_VERSION),
        ("NicMode", FACTORY_VERSION),
    ]
    assert (machine.world.events().count(("gpu01", "power off")), host_starts(machine)) == (1, ["OK"])


def test_a_typo_in_one_cards_address_fails_before_any_card_is_written_to(new_machine, playbook):
    machine, neighbour = new_machine(cards=["bluefield3"] * 2), in_production(new_machine("gpu02"), FACTORY_VERSION)
    variables = host_variables(in_production(machine, FACTORY_VERSION))
    variables["accel_nested"][1]["bmc"] = neighbour.bmcs["dpu0"]
    run = playbook("provision", "-e", "accel_interrupt=*", gpu01=variables)
    assert "gpu01: dpu1: this BMC belongs to card MT24GPU020" in run.output
    assert (machine.world.writes(), neighbour.world.writes()) == ([], [])


def test_a_fitted_card_that_is_not_declared_is_reported(new_machine, playbook):
    machine = in_production(new_machine(cards=["bluefield3"] * 2))
    machine.world.set_fault("dpu1", "no_bmc")
    variables = host_variables(machine)
    del variables["accel_nested"][1]
    run = playbook("provision", gpu01=variables)
    assert (run.status, "nothing waits for it: MT24GPU011" in " ".join(run.output.split())) == (0, True)


def test_a_host_that_lists_no_cards_does_not_make_them_ready(machine, playbook):
    machine.server.has_os = True
    machine.world.set_fault("gpu01", "hide_cards")
    variables = host_variables(machine)
    assert "give that as its `serial`" in playbook("provision", gpu01=variables).output
    assert host_starts(machine) == []
    variables["accel_nested"][0]["serial"] = machine.cards[0].serial
    assert (playbook("provision", gpu01=variables).status, machine.cards[0].installed) == (0, BUNDLE_VERSION)


def test_a_whole_run_tries_a_wrong_password_once(new_machine, playbook):
    machine = new_machine(cards=[])
    variables = host_variables(machine) | {"accel_bmc": {**machine.bmcs["gpu01"], "password": "mistyped"}}
    assert "refused the user root" in playbook("provision", gpu01=variables).output
    assert machine.server.failed_logins == 1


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
