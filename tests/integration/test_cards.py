import time
from collections import Counter
from contextlib import nullcontext

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.families import bluefield
from ansible_collections.acme.accel.plugins.module_utils._redfish.session import Session
from ansible_collections.acme.accel.plugins.module_utils._redfish.tasks import UpdateTasks
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.processes import wait_until
from lab.redfish.bluefield import (
    BUNDLE_URL,
    BUNDLE_VERSION,
    FACTORY_VERSION,
    NIC_FIRMWARE,
    SIMPLE_UPDATE,
    SYSTEM,
    UPDATES,
)
from tests.support.services import bring_up_cards, call, in_production, in_setup


def ensure(machine, **options):
    defaults = {"server": "gpu01", "name": "dpu0", "image": BUNDLE_URL, "version": BUNDLE_VERSION, "held": True}
    defaults |= {"fitted": [machine.cards[0].serial], "boot_timeout": 2, "install_timeout": 20}
    return call("nested_device", **{**machine.bmcs["dpu0"], **defaults, **options})


def flashes(machine):
    return machine.world.events().count(("dpu0", "update started"))


def test_it_installs_waits_for_the_new_os_and_then_changes_nothing(machine):
    card = in_setup(machine).cards[0]
    result = ensure(machine)
    assert (result["changed"], result["version"], card.running) == (True, BUNDLE_VERSION, True)
    machine.world.journal.clear()
    assert not ensure(machine)["changed"]
    assert (machine.world.writes(), card.sessions) == ([], {})


def test_a_long_install_does_not_keep_reading_the_clock_or_the_version(machine):
    machine.world.delays.card_install, machine.world.delays.stale_progress = 4, 0
    in_setup(machine).world.journal.clear()
    assert ensure(machine)["version"] == BUNDLE_VERSION
    reads = Counter(entry["path"].rpartition("/")[2] for entry in machine.world.journal if "path" in entry)
    assert reads["Bluefield"] > 8
    assert reads["TaskService"] == 2
    assert reads["DPU_OS"] <= 3


def test_a_finished_task_grows_older_between_readings(machine):
    ensure(in_setup(machine))
    with Session({**machine.bmcs["dpu0"], "validate_certs": True, "timeout": 5}) as session:
        tasks = UpdateTasks(session)
        [before] = tasks.read()
        time.sleep(0.2)
        [after] = tasks.read()
    assert after.age >= before.age + 0.2


def test_check_mode_writes_nothing(machine):
    result = ensure(in_setup(machine), check_mode=True)
    assert result["diff"] == {"before": {"version": FACTORY_VERSION}, "after": {"version": BUNDLE_VERSION}}
    assert machine.world.writes() == []


@pytest.mark.parametrize("stage", ["transfer", "stale_progress", "card_install"])
def test_a_second_run_joins_the_update_at_any_stage(machine, stage):
    card = in_setup(machine).cards[0]
    machine.world.delays.card_install = 3
    setattr(machine.world.delays, stage, 3)
    ensure(machine, wait=False)
    if stage != "transfer":
        wait_until(lambda: not card.running and (stage == "stale_progress" or card._progress == "OsStarting"), stage)
    assert ensure(machine, boot_timeout=1)["step"] == "join"
    assert (flashes(machine), card.installed) == (1, BUNDLE_VERSION)


def test_another_version_can_follow_at_once(machine):
    ensure(in_setup(machine))
    assert ensure(machine, image="http://images.example.org/doca-2.2.0.bfb", version=FACTORY_VERSION)["changed"]


def test_a_reinstall_is_not_over_while_the_bmc_still_shows_the_old_os(machine):
    machine.cards[0].installed = BUNDLE_VERSION
    machine.world.delays.stale_progress, machine.world.delays.card_install = 1, 2
    ensure(in_setup(machine), reinstall="gpu01:dpu0")
    assert ("dpu0", "installed") in machine.world.events()


def test_an_update_whose_answer_is_lost_is_sent_once(machine):
    machine.world.delays.transfer = 2
    machine.world.set_fault("dpu0", "drop_after_update")
    assert ensure(in_setup(machine))["ready"]
    assert len([write for write in machine.world.writes() if "SimpleUpdate" in write["path"]]) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("bad_image", "dpu0: its update failed: The update package is invalid"),
        ("critical_task", "its update failed"),
        ("rshim_held", "did not get rshim"),
        ("unhealthy", "unhealthy"),
    ],
)
def test_a_fault_is_a_failure_with_its_cause(machine, fault, message):
    machine.world.set_fault("dpu0", fault)
    with pytest.raises(AccelError, match=message):
        ensure(in_setup(machine), install_timeout=3)
    assert machine.cards[0].sessions == {}


def test_a_card_that_does_not_boot_is_not_ready_whatever_its_version(machine):
    in_production(machine).world.set_fault("dpu0", "stuck_boot")
    machine.cards[0].restart()
    with pytest.raises(AccelError, match="has not finished booting"):
        ensure(machine, boot_timeout=1)


def test_an_image_that_gives_another_version_is_a_failure(machine, monkeypatch):
    monkeypatch.setattr(bluefield, "STALE_WINDOW", 2)
    with pytest.raises(AccelError, match=f"it reports {BUNDLE_VERSION}, not a-typo"):
        ensure(in_setup(machine), version="a-typo")


def test_a_card_under_a_running_server_needs_consent(machine):
    with pytest.raises(AccelError, match=r"-e accel_interrupt=gpu01$"):
        ensure(in_production(machine, FACTORY_VERSION), held=False)
    assert machine.world.writes() == []


def test_a_silent_card_with_no_version_is_erased_only_by_name(machine):
    machine.cards[0].installed = ""
    in_setup(machine)
    with pytest.raises(AccelError, match=r"-e accel_erase=gpu01:os,gpu01:dpu0$"):
        ensure(machine, erase="gpu01:os", boot_timeout=1)
    assert machine.world.writes() == []
    assert ensure(machine, erase="gpu*:dpu0", boot_timeout=1)["ready"]


def test_a_card_that_answers_is_not_erased_for_lack_of_a_version(machine):
    in_production(machine).cards[0]._reported_version = ""
    with pytest.raises(AccelError, match=r"-e accel_reinstall=gpu01:dpu0$"):
        ensure(machine, erase="gpu01:dpu0")


def test_a_card_that_is_still_booting_is_not_taken_for_empty(machine):
    machine.cards[0].installed, machine.world.delays.card_boot = BUNDLE_VERSION, 2
    assert not ensure(in_setup(machine), erase="gpu01:dpu0", boot_timeout=20)["changed"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fitted": ["MT0"]}, "the server holds MT0"),
        ({"serial": "MT0"}, "the inventory has MT0"),
        ({"fitted": []}, "does not list card"),
    ],
)
def test_nothing_is_written_to_a_card_that_may_be_a_neighbours(machine, options, message):
    with pytest.raises(AccelError, match=message):
        ensure(in_setup(machine), **options)
    assert machine.world.writes() == []


def test_a_neighbours_healthy_card_does_not_count_as_ours(machine):
    with pytest.raises(AccelError, match="the server holds MT0"):
        ensure(in_production(machine), fitted=["MT0"])


def test_a_card_without_power_is_unreachable(machine):
    with pytest.raises(AccelError, match=r"dpu0: the BMC at .* does not answer"):
        ensure(machine, boot_timeout=1)


def test_a_servers_bmc_is_not_taken_for_a_cards(machine):
    with pytest.raises(AccelError, match="not a supported card"):
        ensure(machine, **machine.bmcs["gpu01"])


@pytest.mark.parametrize("fault", ["restart_in_update", "task_vanishes_done"])
def test_an_update_whose_task_is_lost_is_judged_by_the_version(machine, fault):
    machine.world.delays.bmc_boot, machine.world.delays.stale_progress, machine.world.delays.card_install = 0.5, 1.5, 2
    in_setup(machine).world.set_fault("dpu0", fault)
    assert ensure(machine, boot_timeout=10)["version"] == BUNDLE_VERSION
    assert (flashes(machine), machine.cards[0].sessions) == (1, {})


def test_an_update_that_vanishes_unfinished_is_a_failure(machine):
    in_setup(machine).world.set_fault("dpu0", "task_vanishes_failed")
    with pytest.raises(AccelError, match=f"it reports {FACTORY_VERSION}"):
        ensure(machine)


def test_where_the_host_lists_no_serial_the_inventorys_decides(machine):
    assert ensure(in_setup(machine), fitted=["MT0", None], serial=machine.cards[0].serial.lower())["ready"]


def test_a_bluefield_2_with_old_firmware_installs_but_cannot_change_mode(new_machine):
    machine = new_machine(cards=["bluefield2"])
    in_setup(machine).world.set_fault("dpu0", "old_uefi")
    with pytest.raises(AccelError, match="does not say which mode"):
        ensure(machine, mode="nic")
    assert ensure(machine, mode="dpu")["version"] == BUNDLE_VERSION


def test_a_change_of_mode_needs_consent_and_is_not_done_before_a_power_cycle(machine):
    machine.world.delays.card_boot = 0.5
    with pytest.raises(AccelError, match=r"power cycle.*accel_interrupt=gpu01"):
        ensure(in_production(machine), mode="nic", held=False)
    assert ensure(machine, mode="nic", check_mode=True)["diff"] == {"before": {"mode": "dpu"}, "after": {"mode": "nic"}}
    assert machine.world.writes() == []
    with pytest.raises(AccelError, match="Turn the server off and on"):
        ensure(machine, mode="nic")
    with pytest.raises(AccelError, match="it is in dpu mode, not nic"):
        ensure(machine, mode="nic", start=False)


def test_a_card_in_nic_mode_is_not_taken_for_empty(machine):
    machine.cards[0]._next_mode = "NicMode"
    with pytest.raises(AccelError, match="it is in NIC mode"):
        ensure(in_setup(machine), erase="gpu01:dpu0")
    assert ensure(machine, erase="gpu01:dpu0", mode="nic")["ready"]
    assert machine.world.writes() == []


def test_a_bmc_of_23_10_is_read_but_refused_an_install(machine, monkeypatch):
    card = in_production(machine).cards[0]
    documents = card.documents()
    # As in the capture of that release.
    documents[SYSTEM]["BootProgress"] = {"LastState": "OSRunning"}
    documents[f"{SYSTEM}/Oem/Nvidia"]["Mode"] = ""
    offer = {"target": SIMPLE_UPDATE, "TransferProtocol@Redfish.AllowableValues": [["SCP"]]}
    documents[UPDATES]["Actions"] = {"#UpdateService.SimpleUpdate": offer}
    monkeypatch.setattr(card, "documents", lambda: documents)
    assert ensure(machine, mode="dpu")["ready"]
    with pytest.raises(AccelError, match=r"only by SCP, not by HTTP\. Update the BMC"):
        bring_up_cards(machine, reinstall="gpu01:dpu0", interrupt="gpu01")
    assert machine.world.writes() == []


def test_a_running_card_with_no_version_is_not_taken_for_empty_when_its_probe_is_silent(machine):
    in_setup(machine).cards[0]._finish_boot()
    machine.cards[0]._reported_version = ""
    with pytest.raises(AccelError, match="its BMC says that an OS runs"):
        ensure(machine, erase="gpu01:dpu0", ready={"host": "127.0.0.1", "port": machine.server.os.ssh_port})
    assert machine.world.writes() == []


@pytest.mark.parametrize("bmc_had_it", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_rshim_is_left_as_it_was_found(machine, bmc_had_it, fails):
    card = in_setup(machine).cards[0]
    card._bmc_rshim = bmc_had_it
    machine.world.set_fault("dpu0", "bad_image", fails)
    with pytest.raises(AccelError, match="update failed") if fails else nullcontext():
        ensure(machine)
    assert (card._bmc_rshim, card._next_host_rshim) == (bmc_had_it, "Enabled")


def power_cuts(machine):
    return machine.world.events().count(("gpu01", "power off"))


@pytest.mark.parametrize("waiting", [0, 1, 2])
def test_nic_firmware_that_waits_gets_one_power_cycle(new_machine, waiting):
    machine = in_setup(new_machine(cards=["bluefield3"] * 2))
    for card in machine.cards[:waiting]:
        machine.world.set_fault(card.name, "no_live_reset")
    result = bring_up_cards(machine)
    assert [card["nic_firmware"] for card in result["cards"]] == [NIC_FIRMWARE[BUNDLE_VERSION]] * 2
    assert [(card.running, card._bmc_rshim) for card in machine.cards] == [(True, False)] * 2
    assert (power_cuts(machine), machine.server.progress, result["warnings"]) == (waiting > 0, "SetupEntered", [])
    assert not bring_up_cards(machine)["changed"]


def test_the_power_cycle_that_a_killed_run_missed_is_made_up(machine):
    card = in_setup(machine).cards[0]
    machine.world.set_fault("dpu0", "no_live_reset")
    ensure(machine, wait=False)
    wait_until(lambda: card.running and card.installed == BUNDLE_VERSION, "the install")
    assert "power cycle" in bring_up_cards(machine, check_mode=True)["warnings"][0]
    assert "still has rshim" in bring_up_cards(machine)["warnings"][0]
    assert not bring_up_cards(machine)["changed"]
    assert (card.nic_firmware, flashes(machine), power_cuts(machine)) == (NIC_FIRMWARE[BUNDLE_VERSION], 1, 1)


def test_by_itself_the_module_says_that_a_power_cycle_is_due(machine):
    in_setup(machine).world.set_fault("dpu0", "no_live_reset")
    result = ensure(machine)
    assert (result["needs_power_cycle"], "next power cycle" in result["warnings"][0]) == (True, True)
    assert (power_cuts(machine), machine.cards[0]._bmc_rshim) == (0, False)
