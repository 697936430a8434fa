import json

import pytest
import yaml

from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.compute import compute_settings
from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.controllers import controller_settings
from ansible_collections.acme.accel.plugins.plugin_utils.nova_config.provider_config import without_flat_counts
from ansible_collections.acme.accel.plugins.plugin_utils.selection import select

GPU, VF = "0000:3b:00.0", "0000:3b:00.4"
FUNCTIONS = [
    {"address": GPU, "vendor_id": "10de", "product_id": "2330", "parent": None},
    {"address": VF, "vendor_id": "10de", "product_id": "2331", "parent": GPU},
]
FOUND = {
    **{"address": GPU, "kind": "gpu", "vendor_id": "10de", "device_id": "2330", "sriov": "pf"},
    **{"resource_class": "PGPU", "traits": [], "parts": []},
}
ALIAS = {"name": "h100", "resource_class": "PGPU", "traits": "CUSTOM_ACCEL_ALIAS_H100", "device_type": "type-PF"}


def line(option, value, file="nova.conf", **more):
    written = {"file": file, "line": 7, "option": option, "key": option, "value": json.dumps(value)}
    return {**written, "in_block": False, "templated": False, **more}


def compute(*settings, version="34.0.0", owner="nova", found=FOUND, files=(), is_hosts=True, **options):
    devices = select([{"name": "h100", "owner": owner}], [[found]])["devices"]
    nova = {"version": version, "settings": settings, "functions": FUNCTIONS, "provider_configs": files}
    nova["provider_config_dir"] = {"path": "/providers", "is_hosts": is_hosts}
    options |= {"hypervisor": "gpu01", "uuids": {GPU: "its-uuid"}}
    return compute_settings(devices, classes={GPU: "PGPU"}, nova=nova, file="ours.conf", **options)


@pytest.mark.parametrize(
    ("spec", "overlaps"),
    [
        ({"vendor_id": "10DE", "product_id": "0x2330"}, True),
        ({"address": "3B:00.*"}, True),
        ({"address": ":3b:.", "physical_network": "a"}, True),
        ({"address": {"bus": "3.", "function": "0"}}, True),
        ({"address": GPU, "product_id": "2331"}, True),
        ([{"vendor_id": "8086"}, {}], True),
        ({"vendor_id": "10de", "product_id": "20b0"}, False),
        ({"address": "*:3c:*.*"}, False),
        ({"address": "0001:3b:00.0"}, False),
    ],
)
@pytest.mark.parametrize("owner", ["nova", "libvirt"])
def test_a_spec_of_the_operators_that_takes_our_device_or_its_parts_is_refused(spec, overlaps, owner):
    problems = compute(line("device_spec", spec), owner=owner)["problems"]
    assert any("nova.conf, line 7 also matches" in each for each in problems) == overlaps


@pytest.mark.parametrize(
    ("version", "said"),
    [
        ("31.2.1", "has no one_time_use"),
        ("2015.1.4", "has no one_time_use"),
        ("", "accel_nova_version"),
        ("32.0.0.0rc1", ""),
    ],
)
def test_a_nova_that_is_too_old_or_unknown_is_refused(version, said):
    problems = compute(version=version)["problems"]
    assert [said in each for each in problems] == [True] * bool(said)


def test_our_own_earlier_lines_and_an_alias_that_was_copied_from_them_are_no_overlap():
    (spec,) = (each for each in compute()["text"].splitlines() if each.startswith("device_spec"))
    copied = line("alias", {**ALIAS, "vendor_id": "10de", "product_id": "2330"})
    settings = compute(line("device_spec", json.loads(spec.partition("=")[2]), "ours.conf"), copied, version="")
    assert (settings["problems"], settings["deployed"], "alias =" in settings["text"]) == ([], True, False)


@pytest.mark.parametrize("hostile", ["{{ lookup('pipe', 'id') }}", "A\n[DEFAULT]\ndebug=1", "$state_path"])
def test_what_a_host_reports_never_becomes_a_template_or_a_line(hostile):
    settings = compute(found={**FOUND, "traits": [hostile]})
    assert (settings["text"], "cannot go into Nova's" in settings["problems"][0]) == (None, True)


def test_with_kolla_only_the_lines_that_ours_would_replace_are_repeated():
    def text(*overrides):
        return compute(overrides=overrides)["text"]

    first, second = (line("device_spec", {"vendor_id": vendor}, f"{vendor}.conf") for vendor in ("8086", "15b3"))
    assert ("8086" in text(first, second), "15b3" in text(first, second)) == (False, True)
    assert "15b3" not in text(second, {**first, "file": "ours.conf"})
    assert "8086" not in text({**first, "file": "ours.conf", "in_block": True})
    assert "may depend on a Jinja statement" in compute(overrides=[{**first, "templated": True}])["problems"][0]


def test_a_provider_configuration_is_written_only_where_it_is_or_was_needed():
    ours = compute()["provider_config"]
    assert compute(files=[ours])["problems"] == []
    assert (compute(leaving=[GPU])["provider_config"], compute(overrides=[])["provider_config"]) == (None, None)
    assert json.loads(compute(leaving=[GPU], files=[ours])["provider_config"]["text"])["providers"] == []


def test_a_provider_configuration_that_nova_would_not_see_or_load_is_refused():
    assert "not that directory on the host" in compute(is_hosts=False)["problems"][0]
    assert compute(is_hosts=False, overrides=[])["problems"] == []
    for text in ("", "providers: [", "providers: [{traits: {additional: [CUSTOM_A]}}]"):
        assert "own.yaml is not a provider conf" in compute(files=[{"file": "own.yaml", "text": text}])["problems"][0]


def host(*settings, name="gpu01.example.org"):
    return {"name": name, "settings": settings, "functions": FUNCTIONS}


def controllers(hosts, *settings, silent=()):
    nodes = [
        {"name": "gpu01.example.org", "reports_pci": True},
        *({"name": each, "reports_pci": False} for each in silent),
    ]
    cloud = {"compute_nodes": nodes, "alias_traits": [ALIAS["traits"]]}
    ours = host(line("alias", {**ALIAS, "vendor_id": "10de", "product_id": "2330"}))
    return controller_settings({"gpu01": ours, **hosts}, cloud=cloud, settings=settings, file="ours.conf", kolla=False)


def test_the_controllers_get_each_alias_once_and_without_one_hosts_ids():
    other_model = host(line("alias", {**ALIAS, "vendor_id": "10de", "product_id": "2331"}), name="gpu02")
    neutrons = host(line("device_spec", {"address": VF, "physical_network": "a"}), name="cpu01")
    settings = controllers({"gpu02": other_model, "cpu01": neutrons}, silent=["cpu01.example.org"])
    assert settings["problems"] == []
    assert settings["text"].splitlines()[1:] == [
        "[pci]",
        f"alias = {json.dumps(ALIAS)}",
        "",
        "[filter_scheduler]",
        "pci_in_placement = true",
    ]
    assert "alias" not in controllers({}, line("alias", ALIAS))["text"]


@pytest.mark.parametrize(
    ("hosts", "own", "silent", "said"),
    [
        ({}, [], ["cpu01"], "cpu01 reports no PCI device, and its settings were not read"),
        ({"cpu01": None}, [], ["cpu01"], "were not read"),
        ({"cpu01": host(name="cpu01.east")}, [], ["cpu01.west"], "were not read"),
        (
            {"old": host(line("device_spec", {"address": VF}), name="old.example.org")},
            [],
            ["old"],
            f"old offers {VF} without",
        ),
        ({"gpu01": None}, [], [], "No host that was read has the alias for CUSTOM_ACCEL_ALIAS_H100"),
        ({"gpu02": host(line("alias", {**ALIAS, "device_type": "type-PCI"}))}, [], [], "between gpu01 and gpu02"),
        ({}, [line("alias", {"name": "h100", "vendor_id": "10de", "product_id": "2330"})], [], "already defined"),
        (
            {},
            [line("alias", {"name": "old", "vendor_id": "10de", "product_id": each}) for each in "12"],
            [],
            "one of several",
        ),
    ],
)
def test_the_controllers_wait_until_the_whole_cloud_is_ready(hosts, own, silent, said):
    assert said in " ".join(controllers(hosts, *own, silent=silent)["problems"])


def test_only_this_nodes_flat_count_leaves_the_provider_configuration():
    def provider(**identification):
        inventories = {"additional": [{"CUSTOM_GPU": {"total": 2}, "CUSTOM_LICENCE": {"total": 1}}]}
        return {"identification": identification, "inventories": inventories}

    files = [
        {"file": name, "text": yaml.safe_dump({"providers": [provider(name=name)]})} for name in ("gpu01", "gpu02")
    ]
    (changed,) = without_flat_counts(files, ["gpu01", "a-uuid"], ["CUSTOM_GPU"])
    assert changed["file"] == "gpu01"
    assert yaml.safe_load(changed["text"])["providers"][0]["inventories"]["additional"] == [
        {"CUSTOM_LICENCE": {"total": 1}}
    ]
