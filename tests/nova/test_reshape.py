"""An older cloud, with guests that Nova gave their GPUs to, is reshaped by the playbook."""

import json

import pytest
import yaml

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import cloud as cloud_entry
from tests.support.cloud import GPU, H100, HOST, NIC, SECOND_GPU, SLICE, add_nic, as_kolla_merges
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("nova")

IDS = {"vendor_id": "10de", "product_id": "2330"}
OLD_ALIAS = f"alias = {json.dumps({'name': 'old', 'device_type': 'type-PF', **IDS})}\n"
OLD_SPEC = f"device_spec = {json.dumps(IDS)}\n"
PROVIDER_CONFIG = """
meta: {schema_version: "1.0"}
providers:
  - identification: {uuid: $COMPUTE_NODE}
    inventories: {additional: [{CUSTOM_GPU: {total: 2}}]}
    traits: {additional: [CUSTOM_HAS_H100, CUSTOM_FAST_DISK]}
"""
FLAT = {"accel_flat_classes": "custom_gpu", "accel_flat_traits": "CUSTOM_HAS_H100"}


def older_cloud(new_cloud, is_flat=True):
    cloud = new_cloud(GPU, SECOND_GPU)
    cloud.variables["accel_devices"] = [H100]
    cloud.host.write("etc/nova/nova.conf", f"[pci]\n{OLD_SPEC}{OLD_ALIAS}")
    if is_flat:
        cloud.host.write("etc/nova/provider_config/gpus.yaml", PROVIDER_CONFIG)
    cloud.configure_controllers(f"[pci]\n{OLD_ALIAS}")
    cloud.restart_compute()
    cloud.nova.flavor("old", {"pci_passthrough:alias": "old:1", **({"resources:CUSTOM_GPU": "1"} if is_flat else {})})
    cloud.guest = cloud.nova.boot("old")
    (cloud.taken,) = cloud.hostdevs[cloud.guest["id"]]
    (cloud.free,) = {GPU, SECOND_GPU} - {cloud.taken}
    return cloud


def clear_the_blockers(cloud):
    cloud.host.write("etc/nova/nova.conf", f"[pci]\n{OLD_ALIAS}")
    if "resources:CUSTOM_GPU" in cloud.nova.call("GET", "/flavors/old")["flavor"]["extra_specs"]:
        cloud.nova.call("DELETE", "/flavors/old/os-extra_specs/resources:CUSTOM_GPU")


def everything(cloud):
    # Not when the service was last heard from, which changes by itself.
    services = [
        {**each, "updated_at": None} for each in cloud.nova.call("GET", f"/os-services?host={HOST}")["services"]
    ]
    return cloud.placement.call("GET", "/resource_providers"), services


def accelerators_of(cloud, guest):
    held = cloud.placement.call("GET", f"/allocations/{guest['id']}")["allocations"]
    return sorted(name for each in held.values() for name in each["resources"] if "GPU" in name)


def service(cloud):
    (found,) = cloud.nova.call("GET", f"/os-services?host={HOST}")["services"]
    return found


def test_a_flat_count_moves_to_the_guests_own_device_and_nothing_is_schedulable_meanwhile(new_cloud):
    cloud = older_cloud(new_cloud)
    before = everything(cloud)
    plan = " ".join(cloud.play("reshape", flags=["--check"], **FLAT).output.split())
    assert f"allocate {cloud.taken} to guest {cloud.guest['id']}" in plan
    assert "Flavor old still has resources:CUSTOM_GPU" in plan
    assert f"/etc/nova/nova.conf, line 2 also matches {GPU}, {SECOND_GPU}" in plan
    devices = [{"address": each, "resource_class": "PGPU", "guests": []} for each in (GPU, SECOND_GPU)]
    atomic = call("placement_reshape", True, cloud=cloud.settings, hypervisor=HOST, devices=devices)
    assert "would undo one atomic call" in " ".join(atomic["blockers"])
    assert everything(cloud) == before

    clear_the_blockers(cloud)
    seen = []

    def try_to_boot(name, options):
        if name == "systemd_service" or options.get("step") in ("allocate", "verify", "finish"):
            intruder = cloud.nova.boot("old")
            cloud.nova.delete(intruder)
            seen.append((intruder["status"], cloud.states().get(cloud.free), accelerators_of(cloud, cloud.guest)))

    cloud.before_task = try_to_boot
    cloud.succeed("reshape", **FLAT)
    cloud.before_task = lambda *_: None
    assert seen == [("ERROR", None, ["CUSTOM_GPU"]), *[("ERROR", "closed", ["PGPU"])] * 4]
    assert (cloud.restarts, service(cloud)["status"]) == (["nova-compute"] * 2, "enabled")

    cloud.nova.ask("run_periodic_tasks", True)
    tree = cloud.tree()
    assert {each["address"]: (each["reserved"], each["consumers"], each["adopted"]) for each in tree["providers"]} == {
        cloud.taken: (1, [cloud.guest["id"]], True),
        cloud.free: (1, [], True),
    }
    assert [name for name in (*tree["node"]["totals"], *tree["node"]["traits"]) if "CUSTOM" in name] == [
        "CUSTOM_FAST_DISK"
    ]
    assert {name: used for name, used in cloud.usage(cloud.guest).items() if "GPU" in name} == {"PGPU": 1}

    run = cloud.succeed("reshape", "register", "protect", "controllers", **FLAT)
    assert "changed: [" not in run.output.partition("PLAY [Gate")[0]
    newcomer = cloud.nova.boot(cloud.nova.flavor("new", {"pci_passthrough:alias": "h100:1"}))
    assert cloud.hostdevs[newcomer["id"]] == [cloud.free]
    cloud.nova.delete(cloud.guest)
    assert cloud.states()[cloud.taken] == "closed"


def test_devices_that_placement_never_knew_are_allocated_and_the_controllers_wait_for_that(new_cloud):
    cloud = older_cloud(new_cloud, is_flat=False)
    refusal = " ".join(cloud.play("controllers").output.split())
    assert f"offers {GPU}, {SECOND_GPU} without reporting to Placement" in refusal
    clear_the_blockers(cloud)
    assert "Run acme.accel.reshape" in " ".join(cloud.play("register").output.split())
    assert (cloud.restarts, cloud.states()) == ([], {})
    cloud.nova.call("PUT", f"/os-services/{service(cloud)['id']}", {"status": "disabled", "disabled_reason": "a fan"})
    cloud.succeed("reshape")
    assert cloud.states() == {cloud.taken: "allocated", cloud.free: "closed"}
    assert service(cloud)["disabled_reason"] == "a fan"

    # A scheduler that ignores Placement still sends guests here. Nova's own claim then fails, and leaves no trace.
    cloud.nova.call("PUT", f"/os-services/{service(cloud)['id']}", {"status": "enabled"})
    early = cloud.nova.boot("old")
    assert (early["status"], early["id"] in cloud.hostdevs) == ("ERROR", False)
    cloud.restart_compute()
    assert cloud.states() == {cloud.taken: "allocated", cloud.free: "closed"}


class KilledError(Exception):
    pass


def test_a_run_that_dies_at_each_step_in_turn_loses_no_allocation_and_the_last_one_finishes(new_cloud):
    cloud = older_cloud(new_cloud)
    clear_the_blockers(cloud)
    deaths = ["allocate", "systemd_service", "verify", "systemd_service", "finish"]

    def die(name, options):
        if deaths[:1] == [options.get("step", name)]:
            raise KilledError(deaths.pop(0))

    cloud.before_task = die
    while deaths:
        assert "KilledError" in cloud.play("reshape", **FLAT).output
        assert (len(accelerators_of(cloud, cloud.guest)), service(cloud)["status"]) == (1, "disabled")
    cloud.succeed("reshape", **FLAT)
    assert (accelerators_of(cloud, cloud.guest), service(cloud)["status"]) == (["PGPU"], "enabled")
    assert "CUSTOM_GPU" not in cloud.tree()["node"]["totals"]
    kept = yaml.safe_load((cloud.host.root / "etc/nova/provider_config/gpus.yaml").read_text())
    assert kept["providers"][0]["traits"] == {"additional": ["CUSTOM_FAST_DISK"]}


def test_a_guest_that_boots_after_the_plan_and_one_that_is_deleted_between_the_restarts(new_cloud):
    cloud = older_cloud(new_cloud)
    clear_the_blockers(cloud)
    late = []

    def meddle(name, options):
        if options.get("step") == "pause" and any(earlier == "scrub" for earlier, _ in cloud.tasks):
            late.append(
                cloud.nova.boot(cloud.nova.flavor("late", {"pci_passthrough:alias": "old:1", "resources:VCPU": "1"}))
            )
        if name == "systemd_service" and cloud.restarts:
            cloud.nova.delete(cloud.guest)

    cloud.before_task = meddle
    cloud.succeed("reshape", **FLAT)
    assert cloud.states() == {cloud.taken: "closed", cloud.free: "allocated"}
    assert (accelerators_of(cloud, late[0]), accelerators_of(cloud, cloud.guest)) == (["PGPU"], [])


def test_without_the_service_role_it_says_so_and_changes_nothing(new_cloud):
    cloud = older_cloud(new_cloud)
    clear_the_blockers(cloud)
    before = everything(cloud)
    run = cloud.play("reshape", accel_cloud={**cloud.settings, **cloud_entry(cloud.placement)}, **FLAT)
    assert (run.status, "only the `service` role" in " ".join(run.output.split())) == (2, True)
    assert everything(cloud) == before


def test_with_kolla_each_restart_is_a_reconfigure_between_two_runs(new_cloud, tmp_path):
    cloud = older_cloud(new_cloud)
    clear_the_blockers(cloud)
    override, said = tmp_path / "kolla/nova/gpu01/nova-compute.conf", []
    while "its free devices are closed" not in "".join(said) and len(said) < 3:
        said.append(
            " ".join(cloud.succeed("reshape", accel_kolla_config_dir=str(tmp_path / "kolla"), **FLAT).output.split())
        )
        if "Take CUSTOM_GPU and CUSTOM_HAS_H100 from its nova_cell_compute_provider_config" in said[-1]:
            (cloud.host.root / "etc/nova/provider_config/gpus.yaml").unlink()
        cloud.host.write("etc/nova/nova.conf", as_kolla_merges(override))
        cloud.restart_compute()
    assert ["kolla-ansible reconfigure" in each for each in said] == [True, True, False]
    assert (cloud.restarts, accelerators_of(cloud, cloud.guest), service(cloud)["status"]) == ([], ["PGPU"], "enabled")


def test_a_guest_that_is_being_built_is_waited_for(new_cloud):
    cloud = older_cloud(new_cloud, is_flat=False)
    devices = [{"address": each, "resource_class": "PGPU", "guests": []} for each in (GPU, SECOND_GPU)]
    with pytest.raises(AccelError, match=f"{cloud.guest['id']} has an allocation on the compute node, but no domain"):
        call("placement_reshape", cloud=cloud.settings, hypervisor=HOST, devices=devices, domains=[], step="allocate")


def test_nova_allocates_a_guests_virtual_function_at_the_first_restart_which_has_no_one_time_use(new_cloud):
    cloud = new_cloud(GPU)
    add_nic(cloud.host)
    vf = {"vendor_id": "15b3", "product_id": "101e"}
    aliases = OLD_ALIAS + f"alias = {json.dumps({'name': 'vf', **vf})}\n"
    cloud.host.write("etc/nova/nova.conf", f"[pci]\n{OLD_SPEC}device_spec = {json.dumps(vf)}\n{aliases}")
    cloud.configure_controllers(f"[pci]\n{aliases}")
    cloud.restart_compute()
    guest = cloud.nova.boot(cloud.nova.flavor("old", {"pci_passthrough:alias": "old:1,vf:1"}))
    clear_the_blockers(cloud)
    drop_in, at_restarts = cloud.host.root / "etc/nova/nova.conf.d/acme-accel.conf", []
    cloud.before_task = lambda name, _: name == "systemd_service" and at_restarts.append(drop_in.read_text())
    cloud.succeed("reshape", accel_devices=[H100, SLICE])
    assert ["one_time_use" in each for each in at_restarts] == [False, True]
    assert {each["address"]: each["consumers"] for each in cloud.tree()["providers"]} == {
        GPU: [guest["id"]],
        NIC: [guest["id"]],
    }
