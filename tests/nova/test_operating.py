"""The playbooks `scrub` and `protect` when things are not as they should be, against real Nova."""

import shutil

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from lab.processes import free_port
from tests.support.cloud import FPGAS, INTEL, XILINX
from tests.support.host import option_rom

pytestmark = pytest.mark.xdist_group("nova")


@pytest.fixture
def cloud(new_cloud, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_HOME", str(tmp_path / "home"))
    cloud = new_cloud(INTEL, XILINX)
    cloud.host.write("sys/class/dmi/id/product_uuid", "4c4c4544-0000-1000-8000-b0c04f000001")
    cloud.variables["accel_devices"] = FPGAS
    cloud.restart_compute()
    cloud.succeed("register", "protect")
    return cloud


def failure_of(cloud, playbook, **variables):
    run = cloud.play(playbook, **variables)
    assert run.status
    return " ".join(run.output.split())


def reinstall(cloud):
    for directory in (paths.LEDGER.parent, paths.MANAGED):
        shutil.rmtree(directory)
    cloud.host.reboot()


def test_they_fail_when_they_can_do_nothing_but_a_hold_needs_no_cloud_and_no_neighbour(cloud):
    for playbook in ("scrub", "protect"):
        assert "Placement has no compute node gone" in failure_of(cloud, playbook, accel_hypervisor="gone")
    assert "accel_scrub_devices is empty" in failure_of(cloud, "scrub", accel_scrub_devices="")

    shutil.rmtree(cloud.host.device(INTEL))
    down = {"auth_type": "admin_token", "auth": {"endpoint": f"http://127.0.0.1:{free_port()}", "token": "x"}}
    cloud.variables["accel_scrub_cloud"] = down
    hold = {"accel_scrub_state": "held", "accel_hold_reason": "fan 3", "awx_user_name": "ops"}
    run = cloud.succeed("scrub", accel_cloud=down, **hold)
    assert f"{XILINX} is held, and the hook refuses it, but it is not closed yet" in " ".join(run.output.split())
    for address in (INTEL, XILINX):
        assert [(each["reason"], each["by"]) for each in cloud.host.entry(address).holds] == [("fan 3", "ops")]


def test_a_reinstall_launders_no_card_even_after_nova_has_rewritten_or_lost_its_provider(cloud):
    cloud.host.cards[XILINX].rom = option_rom(b"\7")
    cloud.host.cards[INTEL].alive = False
    cloud.host.reboot()
    cloud.look()
    cloud.host.cards[INTEL].alive = True
    cloud.restart_compute()
    reinstall(cloud)
    failure = failure_of(cloud, "protect")
    assert f"{XILINX} is quarantined and not open: its firmware differs from what its provider has on record" in failure
    assert f"{INTEL} is quarantined and not open: it was quarantined before this ledger was made" in failure

    cloud.restart_compute(without=[INTEL, XILINX])
    reinstall(cloud)
    cloud.succeed("register")
    assert failure_of(cloud, "protect").count("no record of its firmware is left") >= 2
    cloud.succeed("scrub", accel_scrub_state="rebaselined", accel_scrub_devices="intel")
    assert cloud.states() == {INTEL: "open", XILINX: "closed"}
