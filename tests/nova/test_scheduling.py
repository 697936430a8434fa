"""Nova judges what the playbooks set up. The tests share one cloud, and each leaves its devices free and open."""

import re
import shutil

import pytest

from tests.support.cloud import CARDS, FPGAS, GPU, H100, HOST, INTEL, OTHER_HOST, SECOND_GPU, XILINX, Cloud
from tests.support.host import SECRET
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("nova")

ALL_OPEN = dict.fromkeys(CARDS, "open")


def finds_no_host(cloud, flavor, **options):
    server = cloud.nova.boot(flavor, **options)
    cloud.nova.delete(server)
    return server["status"] == "ERROR" and "No valid host" in server["fault"]["message"]


def holds_secret(cloud, address):
    return cloud.host.cards[address].memory[:16] == SECRET


@pytest.fixture(scope="module")
def site(tmp_path_factory, new_rig):
    with pytest.MonkeyPatch.context() as monkeypatch:
        cloud = Cloud(tmp_path_factory.mktemp("cloud"), monkeypatch, new_rig(), CARDS)
        cloud.variables["accel_devices"] = [H100, *FPGAS]
        cloud.restart_compute()
        for name in ("h100", "intel", "xilinx"):
            cloud.nova.flavor(name, {"pci_passthrough:alias": f"{name}:1"})
        cloud.nova.flavor("plain", {})
        cloud.nova.flavor("two", {"pci_passthrough:alias": "h100:2"})
        cloud.succeed("register", "controllers")
        cloud.before_first_scrub = [finds_no_host(cloud, name) for name in ("h100", "intel", "xilinx")]
        cloud.succeed("protect")
        yield cloud


@pytest.fixture
def cloud(site):
    yield site
    for server in site.nova.call("GET", "/servers")["servers"]:
        site.nova.delete(server)
    site.look()
    site.refusals.clear()
    assert site.states() == ALL_OPEN


@pytest.fixture
def dirty(cloud):
    """The Xilinx card, with a tenant's secret on it, before the service has looked."""
    cloud.nova.delete(cloud.nova.boot("xilinx"))
    assert holds_secret(cloud, XILINX)


@pytest.fixture
def other_host(cloud):
    """A second host like the first, but with nothing to guard or scrub its devices."""
    directory = cloud.directory / "other"
    shutil.copytree(cloud.host.root / "etc/nova", directory, dirs_exist_ok=True)
    cloud.restart_compute(OTHER_HOST, directory=directory)
    ours = directory / "provider_config/acme-accel.yaml"
    for address in CARDS:
        ours.write_text(ours.read_text().replace(cloud.provider(address), cloud.provider(address, OTHER_HOST)))
    cloud.restart_compute(OTHER_HOST, directory=directory)
    # Nova's fixtures take the host that started last for their own, which decides who undefines a moved domain.
    cloud.restart_compute()
    yield OTHER_HOST
    for server in cloud.nova.call("GET", "/servers")["servers"]:
        cloud.nova.delete(server)
    cloud.nova.ask("stop_compute", OTHER_HOST)
    (service,) = cloud.nova.call("GET", f"/os-services?host={OTHER_HOST}")["services"]
    cloud.nova.call("DELETE", f"/os-services/{service['id']}")


def test_nothing_is_schedulable_before_its_first_scrub(cloud):
    assert cloud.before_first_scrub == [True, True, True]


def test_a_second_run_changes_and_restarts_nothing_beside_a_tenant(cloud):
    cloud.nova.boot("h100")
    restarts = list(cloud.restarts)
    run = cloud.succeed("register", "protect", "controllers")
    assert restarts == cloud.restarts == ["nova-compute", "nova-conductor", "nova-scheduler", "nova-api"]
    assert "changed: [" not in run.output


def test_each_alias_gets_its_own_device_and_a_second_xilinx_is_not_the_free_intel(cloud):
    xilinx = cloud.nova.boot("xilinx")
    assert (finds_no_host(cloud, "xilinx"), cloud.states()[INTEL]) == (True, "open")
    intel, gpu = cloud.nova.boot("intel"), cloud.nova.boot("h100")
    assert [cloud.hostdevs[each["id"]] for each in (xilinx, intel)] == [[XILINX], [INTEL]]
    assert cloud.hostdevs[gpu["id"]] in ([GPU], [SECOND_GPU])


def test_gpus_that_are_capable_of_sriov_are_scheduled_but_only_as_type_pf(cloud):
    both = cloud.nova.boot("two")
    assert cloud.hostdevs[both["id"]] == [GPU, SECOND_GPU]
    cloud.nova.delete(both)
    cloud.look()
    drop_in = cloud.directory / "controller/etc/nova/nova.conf.d/acme-accel-controller.conf"
    rendered = drop_in.read_text()
    drop_in.write_text(rendered.replace(', "device_type": "type-PF"', ""))
    cloud.configure_controllers()
    without_type = finds_no_host(cloud, "h100")
    drop_in.write_text(rendered)
    cloud.configure_controllers()
    assert without_type


def test_after_a_delete_it_stays_closed_through_cache_expiry_and_a_restart_until_it_is_scrubbed(cloud, dirty):
    assert finds_no_host(cloud, "xilinx")
    cloud.nova.ask("run_periodic_tasks", True)
    assert finds_no_host(cloud, "xilinx")
    cloud.restart_compute()
    assert finds_no_host(cloud, "xilinx")
    cloud.look()
    assert not holds_secret(cloud, XILINX)
    assert cloud.nova.boot("xilinx")["status"] == "ACTIVE"


def test_a_guest_keeps_its_data_through_a_reboot_a_stop_and_a_restart_of_nova(cloud):
    server = cloud.nova.boot("xilinx")
    for action, argument in [("reboot", {"type": "HARD"}), ("os-stop", None)]:
        cloud.nova.act(server, action, argument)
        cloud.look()
    cloud.restart_compute()
    cloud.look()
    assert (holds_secret(cloud, XILINX), cloud.nova.act(server, "os-start")["status"]) == (True, "ACTIVE")


def test_a_resize_frees_the_device_only_once_it_is_confirmed_and_scrubbed(cloud, other_host):
    server = cloud.nova.boot("xilinx", host=HOST)
    assert cloud.nova.act(server, "resize", {"flavorRef": "intel"})["status"] == "VERIFY_RESIZE"
    cloud.look()
    assert (holds_secret(cloud, XILINX), finds_no_host(cloud, "xilinx", host=HOST)) == (True, True)
    assert "No findings among 4 devices" in cloud.succeed("audit").output
    assert (cloud.nova.act(server, "revertResize")["status"], cloud.hostdevs[server["id"]]) == ("ACTIVE", [XILINX])
    assert (cloud.states(other_host)[INTEL], cloud.refusals) == ("closed", [])
    cloud.nova.act(server, "resize", {"flavorRef": "plain"})
    cloud.nova.act(server, "confirmResize")
    assert finds_no_host(cloud, "xilinx", host=HOST)
    cloud.look()
    assert (holds_secret(cloud, XILINX), cloud.states()[XILINX]) == (False, "open")


def test_a_shelved_guest_leaves_it_closed_and_is_unshelved_only_after_the_scrub(cloud):
    server = cloud.nova.boot("xilinx")
    assert cloud.nova.act(server, "shelve")["status"] == "SHELVED_OFFLOADED"
    assert finds_no_host(cloud, "xilinx")
    assert cloud.nova.act(server, "unshelve")["status"] == "SHELVED_OFFLOADED"
    cloud.look()
    assert cloud.nova.act(server, "unshelve")["status"] == "ACTIVE"


def force_down(cloud, is_down):
    (service,) = cloud.nova.call("GET", f"/os-services?host={HOST}")["services"]
    cloud.nova.call("PUT", f"/os-services/{service['id']}", {"forced_down": is_down})


def test_an_evacuated_guests_device_is_its_own_until_the_host_is_back_and_then_closed(cloud, other_host):
    server = cloud.nova.boot("xilinx", host=HOST)
    cloud.nova.ask("stop_compute", HOST)
    force_down(cloud, True)
    assert cloud.nova.act(server, "evacuate", {})["OS-EXT-SRV-ATTR:host"] == other_host
    cloud.look()
    assert (cloud.states()[XILINX], cloud.states(other_host)[XILINX]) == ("allocated", "allocated")
    cloud.restart_compute()
    force_down(cloud, False)
    assert (cloud.states()[XILINX], holds_secret(cloud, XILINX)) == ("closed", True)
    assert finds_no_host(cloud, "xilinx", host=HOST)


def test_a_guest_that_is_deleted_while_nova_is_down_is_not_scrubbed_under_it(cloud):
    server = cloud.nova.boot("xilinx")
    cloud.nova.ask("stop_compute", HOST)
    force_down(cloud, True)
    cloud.nova.delete(server)
    cloud.look()
    assert (cloud.states()[XILINX], holds_secret(cloud, XILINX)) == ("closed", True)
    cloud.restart_compute()
    force_down(cloud, False)
    cloud.nova.ask("reap_deleted_guests")


def a_write_without_max_unit(cloud):
    cloud.placement.put(cloud.provider(XILINX), "inventories", {"FPGA": {"total": 1, "reserved": 1}})
    cloud.nova.ask("run_periodic_tasks", True)


def a_change_of_class(cloud):
    edited = shutil.copytree(cloud.host.root / "etc/nova", cloud.directory / "edited")
    drop_in = edited / "nova.conf.d/acme-accel.conf"
    drop_in.write_text(drop_in.read_text().replace('"5005", "resource_class": "FPGA"', '"5005", "resource_class": "X"'))
    cloud.restart_compute(directory=edited)
    cloud.restart_compute()


def a_restart_without_the_device(cloud):
    cloud.restart_compute(without=[XILINX])
    cloud.restart_compute()


def the_services_deletion(cloud):
    cloud.nova.ask("stop_compute", HOST)
    (service,) = cloud.nova.call("GET", f"/os-services?host={HOST}")["services"]
    cloud.nova.call("DELETE", f"/os-services/{service['id']}")
    cloud.restart_compute()


def an_unreserve_under_the_guest(cloud):
    cloud.look()
    server = cloud.nova.boot("xilinx")
    cloud.nova.ask("run_periodic_tasks", False)
    cloud.placement.set_reserved(cloud.provider(XILINX), 0)
    cloud.nova.delete(server)


def the_providers_deletion(cloud):
    cloud.placement.call("DELETE", f"/resource_providers/{cloud.provider(XILINX)}")
    # The first finds Nova's cache to be wrong.
    for _ in range(2):
        cloud.nova.ask("run_periodic_tasks", True)


@pytest.mark.parametrize("mishap", [a_restart_without_the_device, the_providers_deletion, the_services_deletion])
def test_a_provider_that_nova_makes_anew_is_not_scheduled_until_it_is_registered_and_scrubbed(cloud, dirty, mishap):
    old = cloud.provider(XILINX)
    mishap(cloud)
    assert (cloud.provider(XILINX) != old, cloud.states()[XILINX]) == (True, "open")
    assert (finds_no_host(cloud, "xilinx"), cloud.refusals) == (True, [])
    cloud.succeed("register")
    assert (finds_no_host(cloud, "xilinx"), cloud.refusals, holds_secret(cloud, XILINX)) == (True, [], True)
    cloud.succeed("protect") if mishap is the_providers_deletion else cloud.look()
    assert (holds_secret(cloud, XILINX), cloud.nova.boot("xilinx")["status"]) == (False, "ACTIVE")


def test_an_upgrade_that_is_killed_before_its_restart_is_finished_and_takes_no_device_away(cloud):
    tenant = cloud.nova.boot("h100")
    cloud.nova.delete(cloud.nova.boot("xilinx"))
    drop_in = cloud.host.root / "etc/nova/nova.conf.d/acme-accel.conf"
    new, names = drop_in.read_text(), iter(["H100", "H100", "INTEL", "XILINX"])
    drop_in.write_text(re.sub("BY_UUID", lambda _: f"ALIAS_{next(names)}", new))
    shutil.rmtree(cloud.host.root / "etc/nova/provider_config")
    cloud.restart_compute()
    before, old = cloud.states(), drop_in.read_text()
    cloud.succeed("register", flags=["--check"])
    assert (drop_in.read_text(), (cloud.host.root / "etc/nova/provider_config").exists()) == (old, False)

    cloud.before_task = lambda name, _: name == "systemd_service" and 1 / 0
    assert "ZeroDivisionError" in cloud.play("register").output
    cloud.before_task = lambda *_: None
    cloud.succeed("register")
    assert all("CUSTOM_ACCEL_BY_UUID" in each["traits"] for each in cloud.tree()["providers"])
    assert (drop_in.read_text(), cloud.states(), finds_no_host(cloud, "xilinx")) == (new, before, True)
    assert (
        cloud.nova.boot("intel")["status"] == cloud.nova.act(tenant, "reboot", {"type": "HARD"})["status"] == "ACTIVE"
    )


@pytest.mark.parametrize("mishap", [a_write_without_max_unit, a_change_of_class, an_unreserve_under_the_guest])
def test_when_reserved_falls_to_zero_the_hook_refuses_and_the_service_closes_it(cloud, dirty, mishap):
    mishap(cloud)
    assert (cloud.states()[XILINX], holds_secret(cloud, XILINX)) == ("open", True)

    seen = []
    cloud.host.cards[XILINX].during_scrub = lambda: seen.append(cloud.states()[XILINX])
    intruder = cloud.nova.boot("xilinx")
    assert (intruder["status"], "has not been scrubbed" in cloud.refusals[0]) == ("ERROR", True)
    cloud.nova.delete(intruder)
    # Nova reserved it for that attempt. Put it back as the mishap left it.
    cloud.placement.set_reserved(cloud.provider(XILINX), 0)
    cloud.look()
    cloud.host.cards[XILINX].during_scrub = lambda: None
    assert (seen, holds_secret(cloud, XILINX)) == (["closed"], False)


def test_capacity_is_found_in_the_children_and_agrees_with_the_scheduler(cloud):
    def offered(count):
        request = {"resource_class": "PGPU", "count": count, "owner": "nova"}
        return [
            (each["hypervisor"], each["free"])
            for each in call("placement_info", cloud=cloud.settings, request=request)["candidates"]
        ]

    assert offered(2) == [(HOST, 2)]
    cloud.nova.boot("h100")
    assert (offered(1), offered(2), finds_no_host(cloud, "two")) == ([(HOST, 1)], [], True)
    assert cloud.placement.get(cloud.provider(GPU), "aggregates") == []
