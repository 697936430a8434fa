import time
import tracemalloc
from types import SimpleNamespace

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish import transport
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.services import call, in_production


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
