import pytest
import yaml

from ansible_collections.acme.accel.plugins.module_utils._redfish.card_order import waves
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.plugin_utils.inventory import VARIABLES, find_problems
from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.ours import pci_settings
from ansible_collections.acme.accel.plugins.plugin_utils.selection import select
from lab.playbooks import PROJECT

BMC = "accel_bmc: {address: bmc, username: root, password: hunter2}\n"
CARD = BMC + "accel_nested: [{name: dpu0, bmc: {address: dpu, password: hunter2}, %s}]"
DEVICE = "accel_devices: [{name: h100, match: {kind: gpu}, %s}]"


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("accel_devcies: []", "accel_devcies is not a variable of acme.accel. Did you mean accel_devices?"),
        ("accel_bmc: {address: bmc, pasword: hunter2}", "accel_bmc: unknown key 'pasword'. Did you mean 'password'?"),
        ("accel_bmc: {address: bmc, password: 012345}", "YAML has read password as a number"),
        ("accel_bmc: {address: bmc, validate_certs: maybe}", "neither true nor false"),
        ("accel_bmc: {address: bmc, serial: 12.10}", "YAML has read serial as a number"),
        ("accel_bmc_defaults: {serial: S1}", "unknown key 'serial'"),
        ("accel_rearm: '!gpu01'", "accel_rearm: '!gpu01': '!' only subtracts"),
        ("accel_decommission: gpu[1-3]", "could mean"),
        ("accel_bmc: bmc", "not a mapping"),
        (DEVICE % "owner: cyborg, scrub: vendor, virtual_functions: {count: 2}", "gives Cyborg whole devices only"),
        ("accel_quotas: {PGPU: 2}", "Start each entry with '- resource_class:'"),
        ("accel_quotas: [{resource_class: PGPU, defualt: 2}]", "Did you mean 'default'?"),
        ("accel_quotas: [{resource_class: PGPU}, {resource_class: 'class:pgpu'}]", "declared twice"),
        ("accel_quotas: [{resource_class: PGPU, default: 1.5}]", "default is not a whole number"),
        ("accel_quotas: [{resource_class: PGPU, projects: {research: }}]", "the limit of research is not"),
        ("accel_quotas: [{resource_class: PGPU, projects: {research: no}}]", "the limit of research is not"),
        ("accel_quotas: [{resource_class: PGPU, projects: {0123: 1}}]", "read a project's name as a number"),
        ("accel_quotas: [{resource_class: VCPU, default: 1}]", "not a class of device"),
        ("accel_flavors: [{name: g1, devices: ['h100:2']}]", "Write each as {name: NAME, count: NUMBER}"),
        ("accel_flavors: [{name: g1, devices: h100, vcpus: 4}]", "only a part of its size"),
        ("accel_flavors: [{name: g1, devices: {name: u250, bitstream: gzip.xclbin}}]", "bitstream is not a UUID"),
        ("accel_flavors: [{name: g1, devices: {name: h100, count: 65}}]", "count is above 64"),
        ("accel_image: https://images/a.iso", "needs the server's own BMC"),
        ("accel_erase: gpu01", "must name its target"),
        ("accel_interrupt: true", "as true or false"),
        ("accel_ready: {host: a, port: 70000}", "above 65535"),
        ("accel_flat_classes: CUSTOM GPU!", "which Placement cannot have"),
        ("accel_kolla_config_dir: kolla/config", "not a full path"),
        ("accel_boot_timeout: 15m", "not a whole number"),
        (CARD % "version: 2.10", "accel_nested: dpu0: YAML has read version as a number"),
        (CARD % "name: os", "Rename the card"),
        (CARD % "mode: switch", "Use one of: dpu, nic"),
        (CARD % "after: [dpu7]", "dpu0 comes after dpu7, which is not"),
        (CARD % "after: dpu0", "goes round in a loop"),
        (BMC + "accel_nested: [{name: a, after: c}, {name: b, after: a}, {name: c, after: b}]", "loop: a, b, c, a"),
        (BMC + "accel_nested: [{name: a, bmc: {address: x}}, {name: b, bmc: {address: 'https://X/'}}]", "same BMC"),
        (CARD % "imgae: x", "Did you mean 'image'"),
        (BMC + "accel_nested: {name: dpu0}", "not a list"),
        (DEVICE % "match: {device_id: 2330}", "h100: match: YAML has read device_id as a number"),
        (DEVICE % "match: {address: 0000:01:00.0}", "YAML has read address as a number"),
        (DEVICE % "match: {vender: nvidia}", "Did you mean 'vendor'"),
        (DEVICE % "match: {vendor: }", "vendor is empty"),
        (DEVICE % "match: {}", "would take every accelerator"),
        (DEVICE % "scrub: [shred]", "scrub cannot be 'shred'"),
        (DEVICE % "virtual_functions: {count: 2}", "declare `scrub: vendor`"),
        (DEVICE % "scrub: vendor", "only for shared devices"),
        (DEVICE % "scrub: [vendor, bar]", "Give it alone"),
        (DEVICE % "scrub: vendor, virtual_functions: {count: 2, vgpu_type: '$(reboot)'}", "no type's name has"),
        (DEVICE % "scrub: []", "no steps"),
        (DEVICE % "owner: nobody", "Use one of: nova, cyborg, libvirt"),
        (DEVICE % "count: 0", "not a whole number"),
        (DEVICE % 'name: "a$b"', "cannot be a name"),
        ("accel_devices: [{name: a-b, match: {kind: gpu}}, {name: A_B, match: {kind: fpga}}]", "used twice"),
    ],
)
def test_a_mistake_is_named(written, problem):
    (found,) = find_problems(yaml.safe_load(written))
    assert problem in found
    assert "hunter2" not in found


def test_cards_are_ordered_to_any_depth():
    chain = {f"c{n}": [f"c{n - 1}"] if n else [] for n in reversed(range(2000))}
    assert waves({**chain, "free": []}) == [["c0", "free"], *([f"c{n}"] for n in range(1, 2000))]


def test_operators_may_have_variables_of_their_own():
    assert find_problems({"accel_bmc_password": 1, "accel_rack": 7, "accel_erase": "", "accel_nested": []}) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("acel_ironic_node", "accel_ironic_node"),
        ("accell_ironic_ndoe", "accel_ironic_node"),
        ("accel_node_ironic", "accel_ironic_node"),
        ("accel_ironic_uuid", "accel_ironic_node"),
        *((each, "accel_bmc") for each in ("accel_bcm", "ACCEL_BMC", "accel-bmc", "accelBmc", "acme_accel_bmc")),
        ("acecl_image", "accel_image"),
        ("accel_metal_namespace", "accel_metal3_namespace"),
        ("accel_cards", "accel_nested"),
    ],
)
def test_a_variable_that_is_meant_for_us(typed, meant):
    (found,) = find_problems({typed: "any"})
    assert f"{typed} is not a variable of acme.accel. Did you mean {meant}?" in found


def test_other_peoples_variables_raise_no_alarm():
    theirs = (
        "excel_image access_image ironic_node bmc accelerator_devices accel_metal3_port accel_driver_version cell_cloud"
    )
    assert find_problems(dict.fromkeys(theirs.split(), "any")) == []
    written = {
        "accel_bmcs": {},
        "accel_bmc": "{{ accel_bmcs[inventory_hostname] }}",
        "accel_cards": 2,
        "accel_nested": [],
    }
    assert find_problems({"accel_bmc": {"address": "bmc"}}, written) == []


@pytest.mark.parametrize("serial", ["1662923610124", "7XK2Q93", "' 7xk2q93 '", "null"])
def test_a_serial_number_as_people_type_it(serial):
    assert find_problems(yaml.safe_load(f"accel_bmc: {{address: bmc, serial: {serial}}}")) == []


def test_the_example_inventory_is_sound():
    groups = yaml.safe_load((PROJECT / "inventories/example/hosts.yml").read_text())
    shared, servers = groups["all"]["vars"], groups["accel_servers"]
    assert [find_problems(shared | servers["vars"] | host) for host in servers["hosts"].values()] == [[], []]


def test_every_variable_is_in_the_reference_and_in_a_role():
    reference = (PROJECT / "docs/inventory.md").read_text()
    specs = PROJECT.glob("ansible_collections/acme/accel/roles/*/meta/argument_specs.yml")
    options = {name for path in specs for name in yaml.safe_load(path.read_text())["argument_specs"]["main"]["options"]}
    assert options == set(VARIABLES)
    assert [name for name in VARIABLES if f"`{name}`" not in reference] == []


def gpu(bus, sriov=None, parts=()):
    ids = {"vendor_id": "10de", "device_id": "2330", "resource_class": "PGPU", "traits": ["CUSTOM_GPU_NVIDIA"]}
    return {"address": f"0000:{bus}:00.0", "kind": "gpu", "sriov": sriov, "parts": list(parts), **ids}


@pytest.mark.parametrize(
    ("declarations", "found", "problem"),
    [
        ([{"name": "a"}], [[]], "a: its match finds no device"),
        ([{"name": "a", "count": "2"}], [[gpu("1a")]], "count is 2, but its match finds 0000:1a:00.0"),
        ([{"name": "a"}, {"name": "b"}], [[gpu("1a")], [gpu("1a")]], "0000:1a:00.0 is matched by both a and b"),
    ],
)
def test_a_selection_that_is_not_as_declared(declarations, found, problem):
    assert problem in select(declarations, found)["problems"][0]


def test_two_entries_for_one_model_get_aliases_that_tell_them_apart():
    devices = select([{"name": "big"}, {"name": "h-100"}], [[gpu("1a", "pf")], [gpu("2b")]])["devices"]
    settings = pci_settings(devices, {"0000:1a:00.0": "PGPU", "0000:2b:00.0": "CUSTOM_KEPT"})
    ids = {"vendor_id": "10de", "product_id": "2330"}
    assert settings["alias"] == [
        {"name": "big", "resource_class": "PGPU", "traits": "CUSTOM_ACCEL_ALIAS_BIG", "device_type": "type-PF", **ids},
        {
            "name": "h-100",
            "resource_class": "CUSTOM_KEPT",
            "traits": "CUSTOM_ACCEL_ALIAS_H_100",
            "device_type": "type-PCI",
            **ids,
        },
    ]
    assert settings["device_spec"][0] == {
        "address": "0000:1a:00.0",
        "vendor_id": "10de",
        "product_id": "2330",
        "resource_class": "PGPU",
        "traits": "CUSTOM_GPU_NVIDIA,CUSTOM_ACCEL_ALIAS_BIG",
        "one_time_use": "true",
        "managed": "no",
    }


def test_an_alias_that_would_stop_nova_is_refused():
    devices = select([{"name": "a"}], [[gpu("1a", "pf"), gpu("2b")]])["devices"]
    with pytest.raises(AccelError, match="Split the entry"):
        pci_settings(devices, {device["address"]: "PGPU" for device in devices})


def test_shared_devices_never_get_one_time_use():
    shared = {"scrub": "vendor", "virtual_functions": {"count": 1, "vgpu_type": "L40S-12Q"}}
    vf = {"address": "0000:1a:00.4", "device_id": "26b9", "mdev": None, "vgpu_type": "1150"}
    mdev = {"address": "0000:2b:00.0", "device_id": "1eb8", "mdev": "a-uuid", "vgpu_type": "nvidia-230"}
    devices = select(
        [{"name": "a", **shared}, {"name": "b", **shared}], [[gpu("1a", "pf", [vf])], [gpu("2b", None, [mdev] * 2)]]
    )["devices"]
    settings = pci_settings(devices, {device["address"]: device["resource_class"] for device in devices})
    (spec,), (alias,) = settings["device_spec"], settings["alias"]
    assert (spec["address"], spec["product_id"], "one_time_use" in spec) == ("0000:1a:00.4", "26b9", False)
    assert (alias["device_type"], alias["resource_class"]) == ("type-VF", "VGPU")
    assert settings["mdev_types"] == {"nvidia-230": ["0000:2b:00.0"]}
