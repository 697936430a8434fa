"""What the roles refuse, with Nova as the witness that it would have gone wrong; and kolla's way."""

import json

import pytest

from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.compute import compute_settings
from ansible_collections.acme.accel.plugins.plugin_utils.selection import select
from lab.errors import LabError
from tests.support.cloud import (
    FIRST_VF,
    GPU,
    H100,
    HOST,
    INTEL,
    NIC,
    OTHER_HOST,
    SECOND_VF,
    SLICE,
    XILINX,
    add_nic,
    as_kolla_merges,
)
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("nova")

DROP_IN = "/etc/nova/nova.conf.d/acme-accel.conf"
GPUS = {"name": "h100", "match": {"kind": "gpu"}}
OLD = {"name": "old", "vendor_id": "15b3", "product_id": "101e"}


def pci(**options):
    return "[pci]\n" + "".join(f"{key} = {json.dumps(each)}\n" for key, values in options.items() for each in values)


def settings_for(*declarations, uuids=None):
    devices = select(declarations, call("pci_info", matches=[each["match"] for each in declarations])["matched"])[
        "devices"
    ]
    classes = {each["address"]: each["resource_class"] for each in devices}
    return compute_settings(
        devices, classes=classes, nova=call("nova_info"), file=DROP_IN, hypervisor=HOST, uuids=uuids or {}
    )


STOPPERS = [
    (pci(device_spec=[{"devname": "eth0", "physical_network": "a"}]), GPUS, "uses devname", "devname"),
    (pci(device_spec=[{"vendor_id": "15b3"}]), GPUS, "offered both whole and", "DependentDevice"),
    (
        pci(device_spec=[{"address": FIRST_VF, "traits": "a"}, {"address": SECOND_VF}]),
        GPUS,
        "differ in class",
        "MixedTraits",
    ),
    (pci(device_spec=[{"product_id": "101e", "one_time_use": "false"}]), GPUS, "have one_time_use", "one_time_use"),
    (pci(device_spec=[{"address": "zz:00.0"}]), GPUS, "that Nova cannot read", "hex"),
    ("[pci]\ndevice_spec = {'vendor_id': '15b3'}", GPUS, "not a JSON object", "Invalid entry"),
    (pci(alias=[{**OLD, "name": "h100", "device_type": "type-VF"}]), GPUS, "h100 is already defined", "mismatch"),
    (pci(alias=[{"name": "old", "resource_class": "X"}]), GPUS, "needs a vendor_id", "vendor_id"),
    (
        pci(alias=[{**OLD, "device_type": "type-VF"}] * 2) + "[filter_scheduler]\npci_in_placement = True",
        GPUS,
        "one of several",
        "multiple specs",
    ),
    ("", {"name": "fpga", "match": {"kind": "fpga"}}, "fpga has several models", "vendor_id"),
]


def test_what_is_refused_would_have_stopped_nova_compute(new_cloud, subtests):
    cloud = new_cloud(GPU, INTEL, XILINX)
    add_nic(cloud.host)
    ours = {each["name"]: settings_for(each)["text"] for _, each, _, _ in STOPPERS}
    for theirs, declaration, refusal, novas_words in STOPPERS:
        with subtests.test(refusal):
            cloud.host.write("etc/nova/nova.conf", theirs)
            assert refusal in " ".join(settings_for(declaration)["problems"])
            cloud.host.write(DROP_IN[1:], ours[declaration["name"]])
            with pytest.raises(LabError, match=novas_words):
                cloud.restart_compute()


def test_a_second_entry_for_a_provider_is_refused_and_would_have_stopped_its_reports(new_cloud):
    cloud = new_cloud(GPU)
    cloud.host.write(DROP_IN[1:], settings_for(GPUS)["text"])
    cloud.restart_compute()
    uuids = {GPU: cloud.provider(GPU)}
    ours = settings_for(GPUS, uuids=uuids)["provider_config"]
    cloud.host.write(ours["file"][1:], ours["text"])

    def problems(**identification):
        entry = {"identification": identification, "traits": {"additional": ["CUSTOM_OWN"]}}
        document = {"meta": {"schema_version": "1.0"}, "providers": [entry]}
        cloud.host.write("etc/nova/provider_config/own.yaml", json.dumps(document))
        return " ".join(settings_for(GPUS, uuids=uuids)["problems"])

    assert "own.yaml has an entry for" in problems(name=f"{HOST}_{GPU.upper()}")
    cloud.restart_compute()
    assert "using both name" in cloud.nova.ask("log")
    assert "own.yaml has an entry for" in problems(uuid=uuids[GPU])
    with pytest.raises(LabError, match="multiple definitions"):
        cloud.restart_compute()
    assert problems(uuid="$COMPUTE_NODE") == ""
    cloud.restart_compute()
    assert "CUSTOM_ACCEL_ALIAS_H100" in cloud.placement.get(uuids[GPU], "traits")


def test_what_is_let_through_starts_and_the_operators_own_devices_stay_theirs(new_cloud):
    cloud = new_cloud(GPU, INTEL, XILINX)
    add_nic(cloud.host)
    theirs = pci(device_spec=[[{"address": {"bus": "d8", "function": "[12]"}}]], alias=[OLD])
    cloud.host.write("etc/nova/nova.conf", theirs + "[filter_scheduler]\npci_in_placement = yes")
    settings = settings_for(GPUS, {"name": "fpga", "match": {"kind": "fpga"}})
    assert settings["problems"] == []
    cloud.host.write(DROP_IN[1:], settings["text"])
    cloud.restart_compute()
    adopted = {each["address"]: each["adopted"] for each in cloud.tree()["providers"]}
    assert adopted == {GPU: True, INTEL: True, XILINX: True, NIC: False}


def test_virtual_functions_are_one_pool_from_which_their_alias_is_served(new_cloud):
    cloud = new_cloud(GPU)
    add_nic(cloud.host)
    cloud.restart_compute()
    cloud.succeed("register", "controllers", accel_devices=[SLICE])
    guest = cloud.nova.boot(cloud.nova.flavor("slice", {"pci_passthrough:alias": "slice:1"}))
    assert cloud.hostdevs[guest["id"]] in ([FIRST_VF], [SECOND_VF])


def test_with_kolla_overrides_are_written_and_the_run_goes_on_after_a_reconfigure(new_cloud, tmp_path):
    cloud = new_cloud(GPU)
    add_nic(cloud.host)
    kolla = tmp_path / "kolla"
    kolla.mkdir()
    (kolla / "nova.conf").write_text(pci(device_spec=[{"product_id": "101e"}], alias=[OLD]))
    cloud.variables |= {"accel_devices": [H100], "accel_kolla_config_dir": f"{kolla}/"}
    cloud.restart_compute()

    run = cloud.succeed("register", "protect")
    assert "Run `kolla-ansible reconfigure --tags nova --limit gpu01`, and then acme.accel.site again" in " ".join(
        run.output.split()
    )
    assert (cloud.restarts, cloud.service_runs, cloud.states()) == ([], False, {GPU: "closed"})
    assert not (cloud.host.root / "etc/nova").exists()

    cloud.host.write("etc/nova/nova.conf", as_kolla_merges(kolla / "nova.conf", kolla / "nova/gpu01/nova-compute.conf"))
    cloud.restart_compute()
    cloud.succeed("register", "protect", "controllers")
    assert (cloud.restarts, cloud.states()) == ([], {GPU: "open", NIC: "open"})
    assert all(
        "pci_in_placement = true" in (kolla / f"nova/nova-{each}.conf").read_text()
        for each in ("conductor", "scheduler")
    )
    cloud.configure_controllers(as_kolla_merges(kolla / "nova.conf", kolla / "nova/nova-api.conf"))
    assert cloud.nova.boot(cloud.nova.flavor("h100", {"pci_passthrough:alias": "h100:1"}))["status"] == "ACTIVE"
    assert '"name": "old"' in (cloud.directory / "controller/etc/nova/nova.conf").read_text()


def test_a_controller_that_does_not_come_back_keeps_the_next_from_being_touched(new_cloud):
    cloud = new_cloud(GPU)
    cloud.host.write(DROP_IN[1:], settings_for(GPUS)["text"])
    cloud.restart_compute()
    # Only Nova's own schema knows this key to be wrong.
    (cloud.directory / "controller/etc/nova/nova.conf").write_text(pci(alias=[{**OLD, "colour": "red"}]))
    run = cloud.play("controllers", groups={"accel_controllers": {"controller": {}, "second": {}}})
    assert "nova-api did not stay up with the new settings" in " ".join(run.output.split())
    assert (run.recap("second"), list((cloud.directory / "controller").rglob("*.applied"))) == ({}, [])


def test_placement_says_which_compute_nodes_report_even_when_they_are_full(new_cloud):
    cloud = new_cloud(GPU)
    cloud.restart_compute(OTHER_HOST)
    root = cloud.placement.find(OTHER_HOST)
    cloud.placement.put(root, "inventories", {"VCPU": {"total": 1, "reserved": 1}})
    cloud.placement.put(cloud.placement.ensure("an-ironic-node"), "traits", ["COMPUTE_NODE"])
    cloud.restart_compute()
    cloud.succeed("register", accel_devices=[H100])
    assert call("placement_info", cloud=cloud.settings) == {
        "changed": False,
        "compute_nodes": [{"name": HOST, "reports_pci": True}, {"name": OTHER_HOST, "reports_pci": False}],
        "alias_traits": ["CUSTOM_ACCEL_ALIAS_H100"],
    }
