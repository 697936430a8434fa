"""The matrix of makes: each is provisioned by the playbook, over its capture and over the simulator's small tree."""

import json
import os
import re
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.override import Override
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab import lspci
from lab.playbooks import PROJECT, run_playbook
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_VERSION
from lab.redfish.machine import simulate
from lab.redfish.makes import MAKES
from lab.redfish.world import Delays
from tests.support.servers import DISARMED, REINSTALL, ensure, events, leftovers, probe_of, starts_before_its_cards
from tests.support.services import QUICK, bring_up_cards, host_variables, in_production

every_make = pytest.mark.parametrize("make", MAKES)
RUNS = {
    "install": ["-e", "accel_erase=*:os"],
    "second run": ["-e", "accel_erase=*:os"],
    "reinstall": ["-e", "accel_reinstall=*:os", "-e", "accel_interrupt=*"],
    "third run": [],
}


@pytest.fixture(
    scope="module",
    params=[pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in ("capture", "small-tree")],
)
def matrix(request, tmp_path_factory):
    """What each run did to each make. Where the captures are absent, both are over the small tree."""
    directory, seen = tmp_path_factory.mktemp("makes"), {}
    with ExitStack() as stack:
        if request.param == "small-tree":
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            patch.setattr(lspci, "CAPTURES", directory)
        # The cards take longer than the self-test, so a server that did not wait for them would start first.
        delays = QUICK | {"post": 0.5, "card_boot": 1.5, "os_install": 5}
        fleet = {
            make: stack.enter_context(simulate(directory, make, ["bluefield3"], delays=Delays(**delays), make=make))
            for make in MAKES
        }
        if request.param == "small-tree":
            patch.undo()
        hosts = {make: host_variables(each) | {"accel_boot_timeout": 10} for make, each in fleet.items()}
        (directory / "hosts.yml").write_text(json.dumps({"accel_servers": {"hosts": hosts}}))
        for name, flags in RUNS.items():
            run = run_playbook(directory, directory / "hosts.yml", "provision", "--forks", str(len(fleet)), *flags)
            for make, machine in fleet.items():
                row = re.search(rf"(?m)^{re.escape(make)}  +(?!dpu0)(\S.*)", run.output)
                seen[make, name] = SimpleNamespace(
                    outcome=row[1] if row else run.output,
                    events=events(machine),
                    early=starts_before_its_cards(machine),
                    writes=machine.world.writes(),
                    left=(*leftovers(machine), dict(machine.server.sessions)),
                    boot_mode=getattr(machine.server, "boot_mode", "UEFI"),
                )
                machine.world.journal.clear()
    return seen


@every_make
@pytest.mark.parametrize("run", ["install", "reinstall"])
def test_it_is_installed_once_with_its_cards_first_and_nothing_is_left(matrix, make, run):
    seen = matrix[make, run]
    assert seen.outcome.startswith("installed"), seen.outcome
    assert seen.events[seen.events.index("installer started") :] == ["installer started", "installed", "os started"]
    assert (seen.early, seen.left, seen.boot_mode) == ([], (None, DISARMED, {}), "UEFI")


@every_make
@pytest.mark.parametrize("run", ["second run", "third run"])
def test_a_second_run_changes_nothing(matrix, make, run):
    seen = matrix[make, run]
    assert seen.outcome.startswith("unchanged"), seen.outcome
    assert seen.writes == []


def test_the_table_in_the_docs_is_what_the_matrix_shows(matrix):
    rows = [["BMC", "Capture", "Empty server", "Running server, reinstalled", "Second run"], ["---"] * 5]
    for make, kind in MAKES.items():
        outcomes = [matrix[make, run].outcome.split()[0] for run in ("install", "reinstall", "second run")]
        rows.append([kind.title, f"`{kind.capture}`", *outcomes])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page = PROJECT / "docs/provisioning.md"
    written = re.sub(r"(?s)(?<=<!-- makes -->\n).*(?=<!-- end -->)", f"\n{table}\n", page.read_text())
    if os.environ.get("ACCEL_WRITE_TABLE"):
        page.write_text(written)
    assert page.read_text() == written, "Run `make makes-table`."


def with_cards(machine, **options):
    machine.cards[0].installed = BUNDLE_VERSION
    return ensure(machine, cards=host_variables(machine)["accel_nested"], **{"boot_timeout": 8, **options})


@every_make
def test_where_leaving_setup_restarts_the_cards_no_os_starts_before_them(new_machine, make):
    machine = new_machine(make=make)
    machine.server.has_os, machine.world.delays.post, machine.world.delays.card_boot = True, 0.5, 2
    machine.world.set_fault("gpu01", "reset_restarts_cards")
    with pytest.raises(AccelError, match="its OS would start before they are back"):
        with_cards(machine)
    assert ("os started" in events(machine), leftovers(machine)) == (False, (None, DISARMED))


@pytest.mark.parametrize("make", ["idrac9", "ilo5", "dgx-h100"])
def test_cards_that_a_reset_restarts_are_no_obstacle_if_the_self_test_outlasts_them(new_machine, make):
    machine = new_machine(make=make)
    machine.server.has_os, machine.world.delays.post = True, 2
    machine.world.set_fault("gpu01", "reset_restarts_cards")
    assert with_cards(machine)["answers"]
    assert starts_before_its_cards(machine) == []


@pytest.mark.parametrize("has_os", [True, False])
def test_an_ilo_that_is_off_is_reinstalled_after_its_cards_whatever_its_disk_holds(new_machine, has_os):
    machine = new_machine(make="ilo5")
    machine.server.has_os, machine.world.delays.post, machine.world.delays.card_boot = has_os, 0.5, 1.5
    assert with_cards(machine, reinstall="gpu01:os", boot_timeout=4)["installed"]
    assert (starts_before_its_cards(machine), events(machine).count("installer started")) == ([], 1)


def test_a_tripwire_that_is_set_after_the_second_boot_is_not_waited_for(new_machine, monkeypatch):
    machine, arm = new_machine(cards=[], make="idrac9"), Override.arm_disk_once

    def arm_late(override):
        wait_until(lambda: "os started" in events(machine), "the new OS")
        return arm(override)

    monkeypatch.setattr(Override, "arm_disk_once", arm_late)
    assert ensure(machine, erase="gpu01:os", install_timeout=10)["installed"]
    assert (events(machine).count("installer started"), leftovers(machine)) == (1, (None, DISARMED))


def test_of_two_resets_the_one_that_spares_the_cards_is_used(new_machine):
    machine = new_machine(make="gh200")
    machine.server.has_os, machine.world.delays.card_boot = True, 2
    machine.server.restarts_cards = lambda kind: kind == "ForceRestart"
    assert with_cards(machine)["answers"]
    assert starts_before_its_cards(machine) == []


@every_make
def test_a_run_that_was_killed_in_setup_is_run_again_with_no_consent(new_machine, make):
    machine = new_machine(make=make)
    machine.server.has_os = True
    ensure(machine, state="powered")
    wait_until(lambda: "in setup" in events(machine), "setup")
    bring_up_cards(machine, ready=probe_of(machine), boot_timeout=3)
    assert with_cards(machine, boot_timeout=3)["answers"]
    assert (starts_before_its_cards(machine), leftovers(machine)) == ([], (None, DISARMED))


@every_make
def test_a_reinstall_that_booted_the_old_disk_fails(new_machine, make):
    machine = in_production(new_machine(cards=[], make=make))
    machine.world.set_fault("gpu01", "ignore_cd_override")
    # Its silence while it starts must not pass for an install.
    machine.server.os.start = lambda start=machine.server.os.start: threading.Timer(1, start).start()
    with pytest.raises(AccelError, match="booted the old disk"):
        ensure(machine, **REINSTALL, install_timeout=3)
    assert leftovers(machine) == (None, DISARMED)


@pytest.mark.parametrize("make", ["ilo5", "xcc"])
def test_an_os_that_ignores_a_graceful_restart_is_forced(new_machine, make):
    machine = in_production(new_machine(cards=[], make=make))
    machine.world.set_fault("gpu01", "ignore_shutdown")
    assert ensure(machine, **REINSTALL)["installed"]


def test_the_reset_that_hangs_a_lenovo_is_not_even_a_last_resort(new_machine):
    machine = in_production(new_machine(cards=[], make="xcc-sr675"))
    machine.world.set_fault("gpu01", "ignore_shutdown")
    with pytest.raises(AccelError, match="did not restart"):
        ensure(machine, **REINSTALL)
    assert (events(machine), leftovers(machine)) == ([], (None, DISARMED))


@pytest.mark.parametrize("check_mode", [True, False])
def test_an_image_that_the_bmc_cannot_fetch_is_refused_before_any_write(new_machine, check_mode):
    machine = in_production(new_machine(cards=[], make="gb300"))
    with pytest.raises(AccelError, match="only over https or smb"):
        ensure(machine, **REINSTALL, image="http://images.example.org/compute.iso", check_mode=check_mode)
    assert machine.world.writes() == []


def test_an_idrac_that_would_boot_its_physical_drive_is_refused(new_machine):
    machine = in_production(new_machine(cards=[], make="idrac9"))
    machine.server.manager_says = {"Model": "14G Monolithic", "FirmwareVersion": "5.10.50.00"}
    with pytest.raises(AccelError, match=r"Update the iDRAC to 6\.00"):
        ensure(machine, **REINSTALL)
    assert machine.world.writes() == []


def test_check_mode_does_not_turn_remote_media_on(new_machine):
    machine = in_production(new_machine(cards=[], make="dgx-h100"))
    with pytest.raises(AccelError, match="check mode cannot tell"):
        ensure(machine, **REINSTALL, check_mode=True)
    assert machine.world.writes() == []
