"""More owners than Nova, in a Placement of these tests' own, since one provider changes the whole cloud."""

import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils.cloud.owners import aggregate_of
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import cloud
from tests.support.providers import VF, A, B, device, foreign, snapshot
from tests.support.services import call

HOST = "gpu01"


@pytest.fixture
def placement(empty_placement):
    empty_placement.ensure(HOST)
    return empty_placement


@pytest.fixture
def register(placement):
    return lambda *devices, **options: call(
        "device_providers", cloud=cloud(placement), hypervisor=HOST, devices=list(devices), **options
    )


@pytest.fixture
def offered(placement):
    def ask(owner, **request):
        found = call(
            "placement_info", cloud=cloud(placement), request={"resource_class": "PGPU", "owner": owner, **request}
        )
        return [provider["name"] for host in found["candidates"] for provider in host["providers"]]

    return ask


def adopt_open(placement, address, host=HOST):
    provider = placement.adopt(host, {"address": address, "resource_class": "PGPU", "one_time_use": "true"})
    placement.set_reserved(provider, 0)
    return provider


@pytest.mark.parametrize(
    ("name", "mark", "ours", "said"),
    [
        (f"{HOST}_{A}", "cyborg", device(A), r"\(owner: cyborg\) already offers it"),
        (f"{HOST}_0000:81:00.0", "cyborg", device("0000:81:00.0"), "owner: cyborg"),
        (f"gpu01.example.org_{A}", "OWNER_CYBORG", device(A), "owner: cyborg"),
        (f"{HOST}_{VF}", "cyborg", device(A, parts=[VF]), f"its virtual function {VF}"),
        (f"{HOST}_{A}", "cyborg", device(A, parts=[VF], scrub="vendor"), "owner: cyborg"),
        (f"{HOST}_pci_0000_3b_00_0", None, device(A), r"pci_0000_3b_00_0 \(owner: nova\)"),
        (f"acme:{A}", None, device(A), "owner: unknown"),
        (f"{HOST}_{A.upper()}", "COMPUTE_MANAGED_PCI_DEVICE", device(A, owner="libvirt"), "declared for libvirt"),
        (f"{HOST}_{A.upper()}", "OWNER_NOVA", device(A, owner="cyborg"), "declared for cyborg"),
    ],
)
def test_a_device_or_its_parts_never_get_a_second_owner(placement, register, name, mark, ours, said):
    foreign(placement, HOST, name, mark)
    before = snapshot(placement)
    with pytest.raises(AccelError, match=said):
        register(device(B), ours)
    assert snapshot(placement) == before


def test_a_cloud_with_only_nova_gets_no_aggregates_and_still_answers(placement, register, offered):
    placement.ensure(f"{HOST}:NIC Switch agent:eth0", placement.find(HOST))
    register(device(A), device(B, owner="libvirt"))
    assert placement.get(adopt_open(placement, A), "aggregates") == []
    assert (offered("nova"), offered("cyborg")) == ([f"{HOST}_{A.upper()}"], [])


def test_each_owner_has_its_aggregate_and_nothing_else_of_its_providers_changes(placement, register, offered):
    cyborgs = foreign(placement, HOST, f"{HOST}_{B}", "cyborg")
    acmes = foreign(placement, HOST, "acme:0000:86:00.0", None)
    undeclared = foreign(placement, HOST, f"{HOST}_0000:af:00.0", "cyborg")
    zone = str(uuid.uuid4())
    placement.put(cyborgs, "aggregates", [zone])
    before = snapshot(placement)
    devices = [device(A), device(B, owner="cyborg"), device("0000:86:00.0", owner="Acme")]
    assert register(*devices, check_mode=True)["changed"]
    assert snapshot(placement) == before
    assert [register(*devices)["changed"] for _ in range(2)] == [True, False]

    after = snapshot(placement)
    assert after[cyborgs] == {**before[cyborgs], "aggregates": sorted([zone, aggregate_of("cyborg")])}
    assert after[acmes] == {**before[acmes], "aggregates": [aggregate_of("acme")]}
    assert after[undeclared] == before[undeclared]
    assert placement.get(adopt_open(placement, A), "aggregates") == [aggregate_of("nova")]
    assert (offered("nova"), offered("acme")) == ([f"{HOST}_{A.upper()}"], ["acme:0000:86:00.0"])
    assert offered("cyborg", count=2) == [f"{HOST}_{B}", f"{HOST}_0000:af:00.0"]

    register(device(B, owner="cyborg"), state="closed")
    register(device(B, owner="cyborg"), state="absent")
    inventories = {"PGPU": {**before[cyborgs]["inventories"]["PGPU"], "reserved": 1}}
    assert snapshot(placement)[cyborgs] == {**after[cyborgs], "inventories": inventories}
    assert offered("cyborg", count=2) == []


def test_another_owner_on_another_host_is_enough(placement, register):
    placement.ensure("gpu02")
    foreign(placement, "gpu02", f"gpu02_{A}", "OWNER_CYBORG")
    register(device(A))
    assert placement.get(placement.find(f"{HOST}_{A.upper()}"), "aggregates") == [aggregate_of("nova")]


def test_the_aggregates_uuids_never_change():
    assert (aggregate_of("nova"), aggregate_of("cyborg")) == (
        "d9b83977-a893-512a-a8b7-2b757fe9d1f1",
        "b01e8745-9023-5851-b93a-ea54f0e980f4",
    )


def test_eight_of_eight_like_devices_are_found_without_listing_their_orderings(placement, offered):
    for bus in range(8):
        adopt_open(placement, f"0000:{bus:02x}:00.0")
    assert (len(offered("nova", count=8)), offered("nova", count=9)) == (8, [])
    assert offered("nova", traits=["hw_pci_live_migratable"]) == []
    placement.put(placement.find(HOST), "traits", ["COMPUTE_STATUS_DISABLED"])
    assert offered("nova") == []


def test_placement_info_names_two_owners_and_a_double_count(placement):
    adopt_open(placement, A)
    foreign(placement, HOST, f"{HOST}_{A}", "cyborg")
    placement.put(placement.find(HOST), "inventories", {"PGPU": {"total": 1}})
    findings = call("placement_info", cloud=cloud(placement), hypervisor=HOST)["findings"]
    assert [(each["kind"], each["address"]) for each in findings] == [("two_owners", A), ("counted_twice", None)]


def test_a_short_name_finds_one_full_name_but_never_one_of_two(placement):
    placement.ensure("gpu07.east.example.org")
    assert call("placement_info", cloud=cloud(placement), hypervisor="gpu07")["hypervisor"] == "gpu07.east.example.org"
    placement.ensure("gpu07.west.example.org")
    with pytest.raises(AccelError, match="has both"):
        call("placement_info", cloud=cloud(placement), hypervisor="gpu07")


def test_another_services_provider_of_novas_name_is_not_removed(placement, register):
    foreign(placement, HOST, f"{HOST}_0000:81:00.0", "cyborg")
    assert not register(device("0000:81:00.0"), state="absent")["changed"]
