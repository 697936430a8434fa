import shutil

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from tests.support.cloud import FPGAS, INTEL, XILINX
from tests.support.host import SECRET
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("nova")
TWO_SERVERS = {"accel_servers": {"gpu01": {}, "gpu02": {}}}


def test_a_card_and_then_the_host_leave_closed_scrubbed_and_never_from_under_a_guest(new_cloud):
    cloud = new_cloud(INTEL, XILINX)
    cloud.variables["accel_devices"] = FPGAS
    cloud.restart_compute()
    cloud.succeed("register", "protect", "controllers")
    guest = cloud.nova.boot(cloud.nova.flavor("xilinx", {"pci_passthrough:alias": "xilinx:1"}))

    def decommission(*flags, **variables):
        run = cloud.play("decommission", flags=flags, **{"accel_decommission": "gpu[01:04], gpu0?", **variables})
        return run.status, run.recap()["changed"], " ".join(run.output.split())

    assert "run again with -e accel_decommission=gpu01" in decommission(accel_decommission="")[2]
    assert "names no server" in decommission(accel_decommission="gpu02")[2]
    run = cloud.play("decommission", flags=["--limit", "gpu01"], groups=TWO_SERVERS, accel_decommission="gpu*,!gpu01")
    assert (run.status, run.recap()["changed"]) == (0, 0)
    status, changes, _ = decommission("--check", accel_decommission_devices="intel")
    assert (status, changes > 0, cloud.states()[INTEL], cloud.host.entry(INTEL).held) == (0, True, "open", False)

    assert decommission(accel_decommission_devices="intel")[0] == 0
    assert (cloud.states(), paths.managed_addresses()) == ({XILINX: "allocated"}, {XILINX})
    assert (paths.HOOK.exists(), (cloud.host.device(INTEL) / "driver").exists()) == (True, False)

    assert f"is allocated to {guest['id']}" in decommission()[2]
    assert (cloud.host.cards[XILINX].memory[:16], cloud.nova.act(guest, "reboot", {"type": "HARD"})["status"]) == (
        SECRET,
        "ACTIVE",
    )

    cloud.nova.delete(guest)
    status, _, output = decommission()
    assert status == 0, output[-1500:]
    assert (cloud.host.cards[XILINX].memory[:16], cloud.states()) == (bytes(16), {})
    left = [
        path
        for path in (paths.HOOK, paths.UNIT, paths.PROGRAM, paths.CREDENTIAL, cloud.host.device(XILINX) / "driver")
        if path.exists()
    ]
    assert (left, cloud.service_runs, [each for each in cloud.restarts if "failed" in each]) == ([], False, [])
    records = {each["address"]: (each["state"], len(each["certificates"])) for each in call("scrub_info")["devices"]}
    assert records == {INTEL: ("decommissioned", 1), XILINX: ("decommissioned", 2)}
    assert decommission()[:2] == (0, 0)
    assert "uuid" not in (cloud.host.root / "etc/nova/provider_config/acme-accel.yaml").read_text()


def test_providers_that_nova_made_anew_are_reported_and_one_leaves_without_the_other_being_offered(new_cloud):
    cloud = new_cloud(INTEL, XILINX)
    cloud.variables |= {"accel_devices": FPGAS, "accel_decommission": "gpu01"}
    cloud.restart_compute()
    cloud.succeed("register", "protect")
    cloud.restart_compute(without=[INTEL, XILINX])
    cloud.restart_compute()
    assert f"{XILINX}: Nova has made its provider anew" in " ".join(cloud.play("audit").output.split())
    cloud.succeed("decommission", accel_decommission_devices="intel")
    assert [(each["address"], each["remade"]) for each in cloud.tree()["providers"]] == [(XILINX, True)]


def test_one_card_after_another_brings_none_back(new_cloud):
    """The first is still in the inventory when the second goes, and that one has been pulled."""
    cloud = new_cloud(INTEL, XILINX)
    cloud.variables |= {"accel_devices": FPGAS, "accel_decommission": "gpu01"}
    cloud.restart_compute()
    cloud.succeed("register", "protect", "decommission", accel_decommission_devices="intel")
    assert (cloud.states(), paths.managed_addresses()) == ({XILINX: "open"}, {XILINX})
    shutil.rmtree(cloud.host.device(XILINX))
    for lost in ({"accel_cloud": ""}, {"accel_hypervisor": "renamed"}):
        assert "so they cannot be taken back" in " ".join(cloud.play("decommission", **lost).output.split())
    run = cloud.succeed("decommission", accel_decommission_devices="AF:00.0")
    assert (cloud.states(), paths.HOOK.exists(), "it was not scrubbed" in " ".join(run.output.split())) == (
        {},
        False,
        True,
    )
