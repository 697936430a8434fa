import itertools
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from keystoneauth1 import adapter

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import cloud
from lab.processes import free_port
from tests.support.providers import A, B, device, intercept
from tests.support.services import call

SPEC = {"address": A, "resource_class": "PGPU", "one_time_use": "true"}
CLOSED = {"total": 1, "max_unit": 1, "reserved": 1, "min_unit": 1, "step_size": 1, "allocation_ratio": 1.0}


@pytest.fixture
def register(placement, hypervisor):
    return lambda *devices, **options: call(
        "device_providers", **{"cloud": cloud(placement), "hypervisor": hypervisor, "devices": list(devices), **options}
    )


def children(placement, hypervisor):
    found = placement.call("GET", f"/resource_providers?in_tree={placement.find(hypervisor)}")["resource_providers"]
    return {each["name"]: placement.get(each["uuid"], "inventories") for each in found if each["name"] != hypervisor}


def test_eight_runs_at_once_leave_one_correct_tree(placement, hypervisor, register):
    name = f"CUSTOM_{uuid.uuid4().hex.upper()}"
    devices = [device(f"0000:{bus:02x}:00.0", resource_class=name) for bus in range(8)]
    start = threading.Barrier(8)

    def run(_):
        start.wait()
        return register(*devices)["changed"]

    with ThreadPoolExecutor(8) as runs:
        assert any(list(runs.map(run, range(8))))
    assert children(placement, hypervisor) == {f"{hypervisor}_{each['address']}": {name: CLOSED} for each in devices}


@pytest.mark.parametrize("overtaken", ["POST", "PUT"])
def test_after_a_conflict_it_looks_again_and_leaves_what_nova_has_made_of_it(
    placement, hypervisor, register, monkeypatch, overtaken
):
    writes = []

    def overtake(method, path, body):
        if method != "GET":
            writes.append(method)
        if method == overtaken:
            placement.adopt(hypervisor, {**SPEC, "resource_class": "CUSTOM_KEPT"})

    intercept(monkeypatch, overtake)
    assert register(device(A))["resource_classes"] == {A: "CUSTOM_KEPT"}
    assert writes.count(overtaken) == 1
    assert children(placement, hypervisor) == {f"{hypervisor}_{A.upper()}": {"CUSTOM_KEPT": {**CLOSED, "reserved": 0}}}


def test_a_guest_that_takes_a_device_while_it_is_being_closed_is_seen(placement, hypervisor, register, monkeypatch):
    provider, guest = placement.adopt(hypervisor, SPEC), str(uuid.uuid4())
    intercept(monkeypatch, lambda method, *_: method == "PUT" and placement.claim(provider, guest))
    with pytest.raises(AccelError, match=f"is allocated to {guest}"):
        register(device(A), state="closed")


def test_wherever_placement_goes_away_nothing_is_open_and_the_next_run_finishes(placement, register, monkeypatch):
    real, nobody = adapter.Adapter.request, f"http://127.0.0.1:{free_port()}"
    calls_left = 0

    def request(self, *arguments, **options):
        nonlocal calls_left
        calls_left -= 1
        return real(self, *arguments, **options, **({"endpoint_override": nobody} if calls_left < 0 else {}))

    monkeypatch.setattr(adapter.Adapter, "request", request)
    for answered in itertools.count():
        calls_left, host = answered, f"node-{uuid.uuid4().hex[:8]}"
        placement.ensure(host)
        try:
            register(device(A), device(B), hypervisor=host)
        except AccelError as error:
            assert "Placement cannot be asked" in str(error)  # noqa: PT017
        else:
            break
        left = list(children(placement, host).values())
        assert all(inventories in ({}, {"PGPU": CLOSED}) for inventories in left)
        if {} in left:
            calls_left = 1000
            register(device(A), device(B), hypervisor=host)
            assert list(children(placement, host).values()) == [{"PGPU": CLOSED}] * 2
    assert answered > 8


def test_an_old_root_that_keeps_a_providers_name_is_named(placement, hypervisor, register):
    placement.ensure(f"{hypervisor}_{A.upper()}", placement.ensure(f"old-{hypervisor}"))
    with pytest.raises(AccelError, match="exists outside this compute node's tree"):
        register(device(A))


def test_a_device_is_not_registered_beside_a_flat_count_unless_that_is_something_else(placement, hypervisor, register):
    placement.call("PUT", "/resource_classes/CUSTOM_GPU_LICENCE")
    placement.put(placement.find(hypervisor), "inventories", {"CUSTOM_GPU_LICENCE": {"total": 1}})
    with pytest.raises(AccelError, match="counts CUSTOM_GPU_LICENCE, so its devices would be counted twice"):
        register(device(A))
    assert children(placement, hypervisor) == {}
    assert register(device(A), flat_classes="none")["changed"]
