import json
import uuid

import pytest
import yaml

from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import for_host, resolve
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import GATE, cloud
from tests.support.providers import intercept
from tests.support.services import call

GPU = {"address": "0000:3b:00.0", "resource_class": "CUSTOM_H100", "traits": ["CUSTOM_ACCEL_ALIAS_H100"]}
SPEC = {**GPU, "traits": "CUSTOM_ACCEL_ALIAS_H100", "one_time_use": "true"}


@pytest.fixture
def register(placement, hypervisor):
    return lambda *devices, **options: call(
        "device_providers", cloud=cloud(placement), hypervisor=hypervisor, devices=list(devices or [GPU]), **options
    )


@pytest.fixture
def providers(placement, hypervisor):
    return lambda: call("placement_info", cloud=cloud(placement), hypervisor=hypervisor)["providers"]


def test_a_provider_is_born_closed_and_stays_so_when_nova_adopts_it(placement, hypervisor, register, providers):
    assert [register()["changed"] for _ in range(2)] == [True, False]
    (before,) = providers()
    assert (before["name"], before["state"], before["adopted"]) == (f"{hypervisor}_0000:3B:00.0", "closed", False)
    with pytest.raises(AccelError, match=r"Nova has not adopted 0000:3b:00\.0"):
        register(state="adopted", timeout=0)
    assert placement.adopt(hypervisor, SPEC) == before["uuid"]
    assert register(state="adopted")["adopted"]
    assert providers()[0]["state"] == "closed"


def test_check_mode_writes_nothing(register, providers):
    assert register(check_mode=True)["diff"] == {
        "before": {GPU["address"]: "absent"},
        "after": {GPU["address"]: "closed"},
    }
    assert providers() == []


def test_a_run_that_was_killed_before_the_inventory_is_finished(placement, hypervisor, register):
    provider = placement.ensure(f"{hypervisor}_0000:3B:00.0", placement.find(hypervisor))
    assert register()["changed"]
    assert placement.get(provider, "inventories")["CUSTOM_H100"]["reserved"] == 1


def test_an_open_provider_from_before_is_closed_and_keeps_its_class(placement, hypervisor, register, providers):
    placement.adopt(hypervisor, {"address": GPU["address"], "resource_class": "CUSTOM_PCI_10DE_2330"})
    assert register()["resource_classes"] == {GPU["address"]: "CUSTOM_PCI_10DE_2330"}
    assert providers()[0]["state"] == "closed"


def test_a_provider_that_the_service_opened_is_left_open(placement, hypervisor, register, providers):
    placement.adopt(hypervisor, SPEC)
    assert not register()["changed"]
    assert providers()[0]["state"] == "open"


REMADE = {**SPEC, "traits": "CUSTOM_ACCEL_BY_UUID"}


@pytest.mark.parametrize("is_allocated", [False, True])
def test_a_provider_that_nova_made_anew_is_closed_before_it_is_named(
    placement, hypervisor, register, providers, is_allocated
):
    provider = placement.adopt(hypervisor, REMADE, additional={str(uuid.uuid4()): GPU["traits"]})
    if is_allocated:
        placement.claim(provider, str(uuid.uuid4()))
        placement.set_reserved(provider, 0)
    result = register(by_uuid=True)
    assert (result["uuids"], result["adopted"], providers()[0]["reserved"]) == ({GPU["address"]: provider}, False, 1)
    placement.adopt(hypervisor, REMADE, additional={provider: GPU["traits"]})
    placement.set_reserved(provider, 0)
    assert [register(by_uuid=True)[key] for key in ("adopted", "changed")] == [True, False]


def test_a_service_may_open_a_remade_provider_as_soon_as_it_is_closed(placement, hypervisor, register, monkeypatch):
    provider = placement.adopt(hypervisor, REMADE)
    is_closed = lambda: placement.get(provider, "inventories")["CUSTOM_H100"]["reserved"]  # noqa: E731
    intercept(monkeypatch, lambda *_: is_closed() and placement.set_reserved(provider, 0))
    assert register(by_uuid=True)["uuids"] == {GPU["address"]: provider}


def test_a_guest_without_an_allocation_stops_everything(register, providers):
    with pytest.raises(AccelError, match="reshape"):
        register(GPU, {**GPU, "address": "0000:5e:00.0", "guests": ["a-guest"]})
    assert providers() == []


def test_an_allocated_device_cannot_be_dropped(placement, hypervisor, register):
    placement.claim(placement.adopt(hypervisor, SPEC), str(uuid.uuid4()))
    with pytest.raises(AccelError, match=r"0000:3b:00\.0 is allocated"):
        register({**GPU, "address": "0000:5e:00.0"})


def test_a_virtual_function_is_refused(register):
    with pytest.raises(AccelError, match="virtual function"):
        register({**GPU, "sriov": "vf"})


def test_only_a_provider_that_nova_does_not_manage_is_removed(placement, hypervisor, register):
    register()
    assert [register(state="absent")["changed"] for _ in range(2)] == [True, False]
    placement.adopt(hypervisor, SPEC)
    with pytest.raises(AccelError, match="is Nova's"):
        register(state="absent")


def test_the_compute_node_is_found_by_either_name_but_never_guessed_or_made(placement, hypervisor):
    options = {"cloud": cloud(placement), "hypervisor": f"{hypervisor}.example.org"}
    assert call("placement_info", **options)["hypervisor"] == hypervisor
    placement.ensure(options["hypervisor"])
    with pytest.raises(AccelError, match="has both"):
        call("placement_info", **options)
    with pytest.raises(AccelError, match="Deploy nova-compute"):
        call("device_providers", cloud=cloud(placement), hypervisor="a&name=b", devices=[GPU])


def test_a_full_name_is_given_only_for_a_short_one_that_fits_one_compute_node(placement, hypervisor):
    one, two = f"one-{hypervisor}", f"two-{hypervisor}"
    for name in (f"{two}.example.org", f"{two}.example.net", f"{hypervisor}.example.org"):
        placement.ensure(name)
    placement.adopt(f"{one}.example.org", SPEC)
    names = call("placement_info", cloud=cloud(placement), full_names=True)["full_names"]
    assert {short: name for short, name in names.items() if hypervisor in short} == {one: f"{one}.example.org"}


def test_a_cloud_by_name(placement, hypervisor, tmp_path, monkeypatch):
    (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"production": cloud(placement)}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    assert call("placement_info", cloud="production", hypervisor=hypervisor)["hypervisor"] == hypervisor
    with pytest.raises(AccelError, match="prodution was not found"):
        call("placement_info", cloud="prodution", hypervisor=hypervisor)


def test_a_cloud_is_looked_for_where_the_module_runs_and_not_where_its_library_was_imported(tmp_path, monkeypatch):
    resolve({"auth_type": "none"})
    files = {
        "clouds.yaml": {"clouds": {"production": {"profile": "ours", "auth_type": "admin_token"}}},
        "secure.yml": {"clouds": {"production": {"auth": {"token": "hunter2"}}}},
        "clouds-public.json": {"public-clouds": {"ours": {"auth": {"endpoint": "https://placement.example.org"}}}},
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    monkeypatch.chdir(tmp_path)
    assert resolve("production")["auth"] == {"endpoint": "https://placement.example.org", "token": "hunter2"}


def test_the_services_identity_cannot_register(placement, hypervisor):
    with pytest.raises(AccelError, match=r"HTTP 403.*Check the credential"):
        call("device_providers", cloud=cloud(placement, GATE), hypervisor=hypervisor, devices=[GPU])


def test_hosts_get_their_own_identity_with_its_authority_and_never_the_operators(placement, tmp_path):
    (tmp_path / "ca.pem").write_text("an authority")
    admin = resolve(cloud(placement))
    given = for_host(resolve({**cloud(placement, GATE), "cacert": str(tmp_path / "ca.pem")}), admin)
    assert (given["auth"]["token"], given["verify"], given["ca"]) == (GATE, True, "an authority")
    with pytest.raises(AccelError, match="never leave the controller"):
        for_host(resolve({**cloud(placement), "region_name": "Two"}), admin)
