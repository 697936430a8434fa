"""Devices that Cyborg hands out, with Nova as the judge."""

import json

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils.cloud.owners import aggregate_of
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.plugin_utils.selection import select
from tests.support.cloud import GPU, HOST, INTEL, SECOND_GPU, XILINX, as_kolla_merges
from tests.support.host import SECRET
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("nova")


def holds_secret(cloud):
    return cloud.host.cards[XILINX].memory[:16] == SECRET


def state(cloud):
    return cloud.cyborgs()[XILINX]["state"]


def declared(*vendors):
    entries = [{"name": vendor, "owner": "cyborg"} for vendor in vendors]
    return select(entries, call("pci_info", matches=[{"vendor": each} for each in vendors])["matched"])["devices"]


def test_cyborg_hears_of_a_device_only_once_the_hook_guards_it_and_it_is_closed_until_scrubbed(bare_cloud):
    cloud = bare_cloud
    cloud.offer_devices()
    assert cloud.moments == {"guarded before Cyborg hears": [INTEL, XILINX], "before the first scrub": ["closed"] * 2}
    assert [each["state"] for each in cloud.cyborgs().values()] == ["open", "open"]


def test_each_device_has_one_owner_and_is_in_its_aggregate(cloud):
    novas = (cloud.host.root / "etc/nova/nova.conf.d/acme-accel.conf").read_text()
    assert ([address in novas for address in (GPU, INTEL, XILINX)], [*cloud.states()]) == (
        [True, False, False],
        [GPU, SECOND_GPU],
    )
    members = cloud.placement.call("GET", f"/resource_providers?member_of={aggregate_of('cyborg')}")
    assert sorted(each["name"] for each in members["resource_providers"]) == [f"gpu01_{INTEL}", f"gpu01_{XILINX}"]


def test_a_second_run_changes_and_restarts_nothing_beside_a_tenant(cloud):
    cloud.boot("xilinx")
    restarts = list(cloud.restarts)
    assert ("changed: [" in cloud.succeed("protect").output, cloud.restarts) == (False, restarts)


def test_the_provider_is_closed_under_its_tenant_and_stays_so_until_the_scrub(cloud):
    first = cloud.boot("xilinx")
    assert cloud.hostdevs[first["id"]] == [XILINX]
    cloud.look()
    cloud.delete(first)
    cloud.run_agent()
    cloud.nova.ask("run_periodic_tasks", True)
    assert (state(cloud), cloud.is_refused("xilinx"), holds_secret(cloud)) == ("closed", True, True)
    cloud.look()
    assert (state(cloud), holds_secret(cloud), cloud.boot("xilinx")["status"]) == ("open", False, "ACTIVE")


def test_with_the_service_down_cyborg_hands_the_device_on_and_the_hook_refuses_until_the_scrub(cloud):
    cloud.delete(cloud.boot("xilinx"))
    assert (state(cloud), holds_secret(cloud)) == ("open", True)
    second = cloud.boot("xilinx")
    assert (second["status"], "has not been scrubbed since its last tenant" in cloud.refusals[0]) == ("ERROR", True)
    cloud.delete(second)
    cloud.look()
    assert (holds_secret(cloud), cloud.boot("xilinx")["status"]) == (False, "ACTIVE")


def test_a_guest_that_came_back_without_its_device_still_owns_what_is_on_it(cloud):
    guest = cloud.boot("xilinx")
    cloud.look()
    cloud.nova.act(guest, "os-stop")
    cloud.host.define(guest["id"], running=True)
    cloud.look()
    assert ([each["state"] for each in cloud.requests()], holds_secret(cloud)) == (["Bound"], True)


def test_a_dirty_provider_that_cyborg_makes_anew_suits_no_profile_and_the_hosts_credential_closes_it(cloud):
    cloud.delete(cloud.boot("xilinx"))
    cloud.run_agent(without=[XILINX])
    cloud.look()
    assert "Cyborg reports no provider" in cloud.host.entry(XILINX).waiting
    cloud.run_agent()
    assert (state(cloud), cloud.is_refused("xilinx")) == ("open", True)
    cloud.look()
    assert (state(cloud), "lacks its entry's trait" in cloud.host.entry(XILINX).waiting) == ("closed", True)
    gate = {"hypervisor": HOST, "devices": declared("xilinx"), "state": "gated"}
    changes = [cloud.call("device_providers", check_mode, **gate)["changed"] for check_mode in (True, False, False)]
    cloud.look()
    assert (changes, holds_secret(cloud), cloud.boot("xilinx")["status"]) == ([True, True, False], False, "ACTIVE")


def test_an_agent_that_reports_nothing_is_named(cloud):
    absent = [{**declared("xilinx")[0], "address": "0000:b0:00.0"}]
    with pytest.raises(AccelError, match=r"Cyborg has not reported 0000:b0:00\.0"):
        cloud.call("device_providers", hypervisor=HOST, devices=absent, state="gated", timeout=0)


def test_an_allocated_device_cannot_leave_the_inventory(cloud):
    cloud.boot("xilinx")
    with pytest.raises(AccelError, match="no longer among Cyborg's devices"):
        cloud.call("device_providers", hypervisor=HOST, devices=declared("intel"))


def test_cyborg_is_not_told_while_libvirt_does_not_call_the_hook(cloud, monkeypatch):
    monkeypatch.setattr(cloud.host, "calls_hook", False)
    paths.runtime_file("proof").unlink(missing_ok=True)
    with pytest.raises(AccelError, match="hook"):
        call("scrub", devices=[{"address": XILINX, "owner": "cyborg"}], hypervisor=HOST, wait=False)


def test_with_kolla_the_agent_gets_an_override_that_keeps_the_operators_lines(cloud, tmp_path):
    theirs = json.dumps({"vendor_id": "1d0f"})
    (tmp_path / "cyborg.conf").write_text(
        f"[agent]\nenabled_drivers = pci_driver\n[pci]\npassthrough_whitelist = {theirs}"
    )
    restarts = list(cloud.restarts)
    run = cloud.succeed("protect", accel_kolla_config_dir=str(tmp_path))
    merged = as_kolla_merges(tmp_path / "cyborg.conf", tmp_path / "cyborg/gpu01/cyborg.conf")
    assert ("reconfigure --tags cyborg" in " ".join(run.output.split()), theirs in merged) == (True, True)
    (tmp_path / "cyborg.conf").write_text(merged)
    cloud.run_agent(directory=tmp_path)
    assert ([*cloud.cyborgs()], cloud.restarts) == ([INTEL, XILINX], restarts)
