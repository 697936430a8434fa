"""`provision` over a fleet: what it shows, how many it installs at once, batches and slices."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import pytest

from ansible_collections.acme.accel.plugins.module_utils import progress
from ansible_collections.acme.accel.plugins.module_utils._redfish.slots import Slots
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.plugin_utils.batches import agreed_batches
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION, FACTORY_VERSION
from lab.redfish.boot import INSTALLER_URL
from tests.support.awx import run_job
from tests.support.services import bring_up_cards, call, host_variables, in_production


@pytest.fixture(autouse=True)
def slots_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_HOME", str(tmp_path / "home"))


def fleet(new_machine, count, cards=("bluefield3",)):
    machines = [new_machine(f"gpu{number:02}", cards) for number in range(1, count + 1)]
    for machine in machines:
        machine.server.has_os = True
    return machines


def hosts(machines, **more):
    return {machine.server.name: host_variables(machine) | {"accel_boot_timeout": 10} | more for machine in machines}


def table(output):
    """By server and card, the outcome and the detail."""
    rows = re.findall(r"(?m)^(\w+) +(dpu\d)? +([a-z ]+?) +\d+:\d\d *(.*)$", output.partition("\nSERVER ")[2])
    return {(server, card): (outcome, detail) for server, card, outcome, detail in rows}


def test_each_cards_stage_is_shown_once_as_it_changes_and_a_table_ends_the_run(new_machine, playbook):
    new, done, bad = machines = [*fleet(new_machine, 1, ["bluefield3"] * 2), new_machine("gpu02"), new_machine("gpu03")]
    new.world.delays.transfer = 2
    in_production(done)
    bad.world.set_fault("dpu0", "bad_image")
    ironics = {"accel_ironic_node": "n", **host_variables(new_machine("gpu04"))}
    run = playbook("provision", **hosts(machines), gpu04=ironics, gpu05={})
    for card in ("dpu0", "dpu1"):
        stages = re.findall(rf"(?m)^gpu01: {card}: (.*)$", run.output)
        percents = [int(found) for stage in stages for found in re.findall(r"receiving the image, (\d+)%", stage)]
        assert (len(percents) > 1, percents) == (True, sorted(set(percents)))
        assert stages[-1] == f"running {BUNDLE_VERSION}"
    assert not re.search(r"(?m)^gpu02: ", run.output)
    shown = table(run.output)
    assert shown.pop(("gpu03", ""))[1].startswith("dpu0: its update failed")
    assert shown == {
        ("gpu01", ""): ("changed", ""),
        ("gpu01", "dpu0"): ("installed", BUNDLE_VERSION),
        ("gpu01", "dpu1"): ("installed", BUNDLE_VERSION),
        ("gpu02", ""): ("unchanged", ""),
        ("gpu02", "dpu0"): ("unchanged", BUNDLE_VERSION),
        ("gpu03", "dpu0"): ("failed", FACTORY_VERSION),
        ("gpu04", ""): ("passed over", "its cards are brought up by acme.accel.ironic_hook"),
        ("gpu05", ""): ("passed over", "it has no accel_bmc"),
    }
    assert "Servers: 1 changed, 1 unchanged, 2 passed over, 1 failed" in run.output
    assert (run.status, [run.recap(f"gpu0{number}")["failed"] for number in range(1, 6)]) == (2, [0, 0, 1, 0, 0])


def most_in_flight(machines):
    changes = sorted(
        (machine.world.started + entry["time"], {"installed": -1}.get(entry["event"], 1))
        for machine in machines
        for entry in machine.world.journal
        if entry.get("event") in ("update started", "installer started", "installed")
    )
    return max(accumulate(change for _, change in changes))


@pytest.mark.parametrize("cap", [1, 3])
def test_no_more_cards_and_servers_install_at_once_than_the_cap(new_machine, playbook, cap):
    machines = fleet(new_machine, 2, ["bluefield3"] * 2)
    for machine in machines:
        machine.world.delays.card_install = machine.world.delays.os_install = 1
    run = playbook("provision", "-e", f"accel_max_installs={cap} accel_reinstall=*:os", **hosts(machines))
    assert run.status == 0, run.output
    assert (min(cap, 2) <= most_in_flight(machines) <= cap, f"at most {cap} may install" in run.output) == (True, True)


def when_its_turn_comes(work, meanwhile):
    waits = threading.Event()
    with progress.listening(lambda _, stage: "may install" in stage and waits.set()), ThreadPoolExecutor() as threads:
        with Slots(1) as others:
            others.take(1, "another")
            result = threads.submit(work)
            wait_until(lambda: waits.is_set() or result.done(), "the wait")
            meanwhile()
        return result.result()


def test_a_server_stays_in_service_while_it_waits_for_its_turn(machine):
    in_production(machine, FACTORY_VERSION)
    writes = []
    result = when_its_turn_comes(
        lambda: bring_up_cards(machine, interrupt="gpu01", max_installs=1),
        lambda: writes.extend(machine.world.writes()),
    )
    assert (writes, result["cards"][0]["version"]) == ([], BUNDLE_VERSION)


def boot(machine, **consent):
    ready = {"host": "127.0.0.1", "port": machine.server.os.ssh_port}
    options = {"server": "gpu01", "image": INSTALLER_URL, "ready": ready, "max_installs": 1, "boot_timeout": 1}
    return call("bmc_server", **machine.bmcs["gpu01"], **options, **consent)


def test_a_server_that_comes_up_while_it_waits_for_its_turn_is_not_erased(new_machine):
    machine = new_machine(cards=[])
    result = when_its_turn_comes(lambda: boot(machine, erase="gpu01:os"), machine.server.os.start)
    assert (result["installed"], ("gpu01", "installer started") in machine.world.events()) == (False, False)


def test_a_server_that_is_started_while_it_waits_for_its_turn_is_not_interrupted(new_machine):
    machine = new_machine(cards=[])
    with pytest.raises(AccelError, match="accel_interrupt=gpu01"):
        when_its_turn_comes(lambda: boot(machine, reinstall="gpu01:os"), lambda: in_production(machine))
    assert machine.world.writes() == []


@pytest.mark.parametrize(("failing", "started"), [(0, 1), (1, 3), (None, 5)])
def test_a_failure_stops_the_later_batches_but_not_its_own(new_machine, playbook, failing, started):
    machines = fleet(new_machine, 5)
    if failing is not None:
        machines[failing].world.set_fault("dpu0", "bad_image")
    # With one fork, the failure is known before the rest of its batch begins.
    forks = "1" if failing else "5"
    run = playbook("site", "--forks", forks, **hosts(machines, accel_serial="1, 40%"))
    assert [bool(machine.world.journal) for machine in machines] == [True] * started + [False] * (5 - started)
    outcomes = ["failed" if n == failing else "changed" if n < started else "not started" for n in range(5)]
    assert [table(run.output)[machine.server.name, ""][0] for machine in machines] == outcomes
    assert [run.recap(machine.server.name)["failed"] for machine in machines] == [
        word != "changed" for word in outcomes
    ]
    if failing is None:
        canary, second = (machine.world for machine in machines[:2])
        assert canary.started + canary.journal[-1]["time"] <= second.started + second.journal[0]["time"] + 0.01


def test_batches_that_make_no_sense_start_no_server(machine, playbook):
    run = playbook("provision", "-e", "accel_serial=0,5", gpu01=host_variables(machine))
    assert ("'0' is not the size of a batch" in run.output, run.status, machine.world.journal) == (True, 2, [])


def test_batches_that_the_command_line_cut_short_are_refused(machine, playbook):
    run = playbook("provision", "-e", "accel_serial=1, 10, 25%", gpu01=host_variables(machine))
    assert ("'1,' ends with a comma" in run.output, run.status, machine.world.journal) == (True, 2, [])


@pytest.mark.parametrize("written", ["1,10,25%", " 1, 10 ,\n25 %", [1, 10, "25%"], ["1,10", "25%"]])
def test_batches_as_people_write_them(written):
    assert agreed_batches(["", None, written, "1 10 25%"]) == ["1", "10", "25%"]


@pytest.mark.parametrize("values", [["0"], [True], ["-1"], ["101%"], [0.5], ["one"], [1, 2]])
def test_a_batch_that_ansible_would_take_for_all_servers_is_refused(values):
    with pytest.raises(AccelError, match=r"^accel_serial: "):
        agreed_batches(values)


def test_four_slices_at_once_do_every_server_exactly_once(new_machine, inventory, tmp_path):
    machines = fleet(new_machine, 9)
    everyone = hosts(machines)
    # AWX sorts by name, and gives a slice every fourth.
    slices = [
        inventory(**{name: everyone[name] for name in sorted(everyone)[number::4]}).rename(tmp_path / f"{number}.yml")
        for number in range(4)
    ]
    # No slice can end until all four have begun.
    all_have_begun = threading.Barrier(4, timeout=100)
    for machine in machines[:4]:
        machine.server.os.start = lambda start=machine.server.os.start: (all_have_begun.wait(), start())

    def run_slice(file):
        return run_job(file.with_suffix(""), "provision", file, {}, accel_boot_timeout="100")

    with ThreadPoolExecutor(4) as threads:
        jobs = list(threads.map(run_slice, slices))
    assert [job.status for job in jobs] == ["successful"] * 4
    artifacts = sorted((each["server"], each["outcome"]) for job in jobs for each in job.artifacts.values())
    assert artifacts == [(name, "done") for name in everyone]
    once = [("dpu0", "update started"), ("dpu0", "installed")]
    for machine in machines:
        events, name = machine.world.events(), machine.server.name
        assert [events.count(event) for event in (*once, (name, "power on"), (name, "os started"))] == [1] * 4
