import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.families import bluefield
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.processes import wait_until
from lab.redfish.bluefield import BUNDLE_URL, BUNDLE_VERSION, FACTORY_VERSION
from tests.support.services import call, in_production, in_setup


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
