import time
import tracemalloc
from types import SimpleNamespace

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish import transport
from ansible_collections.acme.accel.plugins.module_utils._redfish.tasks import read_task
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.redfish.bluefield import BUNDLE_URL, BUNDLE_VERSION
from lab.redfish.firmware import SIMPLE_UPDATE
from lab.redfish.world import Sequence
from tests.support.services import call, in_production, in_setup


@pytest.fixture
def machine(new_machine):
    return new_machine(cards=[])


def update(machine, component="CPLD", **options):
    defaults = {"server": "gpu01", "component": component, "version": "9.0", "boot_timeout": 2, "install_timeout": 60}
    if "src" not in options:
        defaults["image"] = f"https://images.example.org/{component}-9.0.pkg"
    return call("bmc_firmware", **machine.bmcs["gpu01"], **{**defaults, **options})


def sent(machine):
    return len([write for write in machine.world.writes() if "UpdateService" in write["path"]])


def test_by_url_and_only_once(machine):
    assert update(machine, check_mode=True)["diff"] == {"before": {"version": "1.1.1"}, "after": {"version": "9.0"}}
    assert sent(machine) == 0
    assert [update(machine)["changed"] for _ in range(2)] == [True, False]
    assert (sent(machine), machine.server.firmware.running["CPLD"], machine.server.sessions) == (1, "9.0", {})


def test_a_large_image_is_uploaded_in_flat_memory(machine, tmp_path):
    with (tmp_path / "update.pkg").open("wb") as package:
        package.write(b"CPLD-9.0.pkg")
        package.truncate(256 << 20)
    tracemalloc.start()
    try:
        assert update(machine, src=str(tmp_path / "update.pkg"))["version"] == "9.0"
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 32 << 20


def test_an_upload_may_take_longer_than_the_bmcs_timeout(machine, tmp_path, monkeypatch):
    (tmp_path / "update.pkg").write_bytes(b"CPLD-9.0.pkg")
    an_hour_for_each_upload = SimpleNamespace(
        monotonic=lambda: time.monotonic() + 3600 * sent(machine), sleep=time.sleep
    )
    monkeypatch.setattr(transport, "time", an_hour_for_each_upload)
    assert (update(machine, src=str(tmp_path / "update.pkg"))["version"], sent(machine)) == ("9.0", 1)


def test_the_bmcs_own_firmware_needs_its_restart_but_no_consent(machine):
    assert update(in_production(machine), "BMC")["version"] == "9.0"
    assert machine.server.progress == "OSRunning"


def test_firmware_under_a_running_server_needs_consent_and_is_not_done_until_it_runs(machine):
    with pytest.raises(AccelError, match="accel_interrupt=gpu01"):
        update(in_production(machine), "BIOS")
    for _ in range(2):
        with pytest.raises(AccelError, match=r"it has 1\.13\.2, not 9\.0.*next restart"):
            update(machine, "BIOS", interrupt="gpu01", boot_timeout=1)
    machine.server.firmware.activate("BIOS")
    assert (update(machine, "BIOS")["changed"], sent(machine)) == (False, 1)


@pytest.mark.parametrize("fault", ["drop_after_update", "restart_in_update", "task_vanishes_done"])
def test_an_update_that_works_despite_a_fault_is_sent_once(machine, fault):
    machine.world.delays.transfer = 1.5
    machine.world.set_fault("gpu01", fault)
    assert (update(machine)["version"], sent(machine)) == ("9.0", 1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("bad_image", "is invalid"), ("critical_task", "is invalid"), ("task_vanishes_failed", "vanished")],
)
def test_an_update_that_fails(machine, fault, message):
    machine.world.set_fault("gpu01", fault)
    with pytest.raises(AccelError, match=message):
        update(machine)


def test_a_running_update_is_joined(machine):
    machine.world.delays.transfer = 3
    with pytest.raises(AccelError, match="has not ended in time"):
        update(machine, install_timeout=0)
    assert (update(machine)["version"], sent(machine)) == ("9.0", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"component": "BOIS"}, "Use one of: BMC, BIOS, CPLD"),
        ({"version": 9.0}, "Put it in quotes"),
        ({"src": "/nonexistent"}, "is not a file"),
        ({"image": None}, "either"),
    ],
)
def test_bad_input_writes_nothing(machine, options, message):
    with pytest.raises(AccelError, match=message):
        update(machine, **options)
    assert machine.world.writes() == []


def test_another_servers_serial_number_writes_nothing(machine):
    with pytest.raises(AccelError, match="another server than GPU02"):
        update(machine, serial="GPU02")
    assert machine.world.writes() == []
    assert update(machine, serial="gpu01")["version"] == "9.0"


@pytest.mark.parametrize("state", ["Pending", "Running"])
def test_a_job_that_is_no_update_holds_nothing_up(machine, state):
    machine.server.firmware.tasks.add_unrelated("Configure: BIOS.Setup.1-1", state)
    assert (update(machine, install_timeout=5)["version"], sent(machine)) == ("9.0", 1)


def test_the_bmc_is_not_restarted_under_a_running_job(machine):
    tasks = machine.server.firmware.tasks
    tasks.add_unrelated("Export", "Running")
    with pytest.raises(AccelError, match=r"busy with task JID_1 \(Export\). Nothing was changed"):
        update(machine, "BMC", install_timeout=0)
    assert machine.world.writes() == []

    tasks.listed.clear()
    accepted = tasks.accepted
    tasks.accepted = lambda task: tasks.add_unrelated("Export", "Running") and accepted(task)
    with pytest.raises(AccelError, match="which was not restarted") as caught:
        update(machine, "BMC", boot_timeout=1, install_timeout=2)
    assert (caught.value.details["changed"], len(machine.world.writes())) == (True, 1)


@pytest.mark.parametrize("record", [{"ImageURI": "https://images.example.org/BIOS-2.0.pkg"}, None])
def test_somebody_elses_update_is_waited_for_and_its_failure_is_not_ours(machine, record):
    tasks = machine.server.firmware.tasks
    theirs = tasks.start(SIMPLE_UPDATE, record)
    with pytest.raises(AccelError, match="task 0") as caught:
        update(machine, install_timeout=0)
    assert (caught.value.details["changed"], sent(machine)) == (False, 0)
    Sequence(machine.world).after(0.5, lambda: tasks.end(theirs, False))
    assert (update(machine)["version"], sent(machine)) == ("9.0", 1)


def test_a_server_that_starts_during_the_wait_needs_consent(machine):
    tasks = machine.server.firmware.tasks
    theirs = tasks.start(SIMPLE_UPDATE, {"ImageURI": "https://images.example.org/BIOS-2.0.pkg"})

    def start_server():
        machine.server.power, machine.server.progress = "On", "OSRunning"
        tasks.end(theirs, True)

    Sequence(machine.world).after(1, start_server)
    with pytest.raises(AccelError, match="accel_interrupt=gpu01"):
        update(machine)
    assert sent(machine) == 0


def test_a_bmc_whose_task_has_vanished_is_not_restarted(machine):
    machine.world.set_fault("gpu01", "task_vanishes_failed")
    with pytest.raises(AccelError, match="vanished"):
        update(machine, "BMC", boot_timeout=1)
    assert len(machine.world.writes()) == 1


def test_a_task_that_ended_in_the_future_is_not_recent(machine):
    tasks = machine.server.firmware.tasks
    old = tasks.start(SIMPLE_UPDATE, {"ImageURI": "https://images.example.org/CPLD-9.0.pkg"})
    tasks.end(old, True)
    old["EndTime"] = "2999-01-01T00:00:00+00:00"
    assert (update(machine)["version"], sent(machine)) == ("9.0", 1)


def test_a_card_is_installed_although_its_clock_goes_back_before_and_after_the_transfer(new_machine):
    machine = in_setup(new_machine("gpu02"))
    card, end = machine.cards[0], machine.cards[0].tasks.end

    def end_in_the_future(task, image_exists):
        has_arrived = end(task, image_exists)
        task["EndTime"] = "2999-01-01T00:00:00+00:00"
        return has_arrived

    card.tasks.end = end_in_the_future
    card.tasks.end(card.tasks.start(), True)
    machine.world.delays.stale_progress, machine.world.delays.card_install = 1.5, 2
    options = {"server": "gpu02", "name": "dpu0", "held": True, "fitted": [card.serial], "install_timeout": 20}
    result = call("nested_device", **machine.bmcs["dpu0"], **options, image=BUNDLE_URL, version=BUNDLE_VERSION)
    assert (result["changed"], card.installed) == (True, BUNDLE_VERSION)


@pytest.mark.parametrize(
    ("state", "message", "job_state", "queued"),
    [
        ("Starting", "Task successfully scheduled.", None, True),
        ("Running", "Task successfully scheduled.", None, True),
        ("Pending", "", None, True),
        ("Suspended", "Awaiting a reset to activate the image.", None, True),
        ("Running", "Awaiting a reset to activate the image.", None, False),
        ("Pending", "Downloading the package.", None, False),
        ("Pending", "", "Downloading", False),
        ("Starting", "", None, False),
        ("Completed", "Task successfully scheduled.", "Scheduled", False),
    ],
)
def test_which_tasks_wait_for_a_restart(state, message, job_state, queued):
    document = {"TaskState": state, "Messages": [{"Message": message}], "Oem": {"Dell": {"JobState": job_state}}}
    assert read_task(document).queued is queued
