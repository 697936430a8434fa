"""placement_reshape on a compute node that Nova does not keep. tests/nova has the playbook on one that it does."""

import itertools
import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import SERVICE, cloud
from tests.support.providers import A, B, device, intercept, snapshot
from tests.support.services import call


class Node:
    """Two GPUs, counted as CUSTOM_GPU. Its guest has the second, and a disk on a provider elsewhere."""

    def __init__(self, placement):
        self.placement, self.name, self.project = placement, f"node-{uuid.uuid4().hex[:8]}", uuid.uuid4().hex
        self.root, self.storage = placement.ensure(self.name), placement.ensure(f"storage-{self.name}")
        for path in ("resource_classes/CUSTOM_GPU", "traits/CUSTOM_HAS_H100", "traits/CUSTOM_RACK_7"):
            placement.call("PUT", f"/{path}")
        self.count(total=2)
        placement.put(self.root, "traits", ["CUSTOM_HAS_H100", "CUSTOM_RACK_7"])
        placement.put(self.storage, "inventories", {"DISK_GB": {"total": 100}})
        self.guest = self.boot()

    def count(self, **inventory):
        self.placement.put(self.root, "inventories", {"VCPU": {"total": 8}, "CUSTOM_GPU": inventory})

    def boot(self, flat=1):
        guest = str(uuid.uuid4())
        held = {self.root: {"VCPU": 1, **({"CUSTOM_GPU": flat} if flat else {})}, self.storage: {"DISK_GB": 1}}
        body = {"project_id": self.project, "user_id": "someone", "consumer_generation": None}
        allocations = {provider: {"resources": resources} for provider, resources in held.items()}
        self.placement.call("PUT", f"/allocations/{guest}", {**body, "allocations": allocations})
        return guest

    def reshape(self, **options):
        defaults = {"cloud": cloud(self.placement, SERVICE), "devices": [device(A), device(B, self.guest)]}
        flat = {"flat_classes": "CUSTOM_GPU", "flat_traits": ["CUSTOM_HAS_H100"]}
        return call("placement_reshape", hypervisor=self.name, **{**defaults, **flat, **options})

    def tree(self):
        return call("placement_info", cloud=cloud(self.placement), hypervisor=self.name)

    def devices(self):
        tree = self.tree()
        return {
            each["address"]: (each["reserved"], each["consumers"])
            for each in tree["providers"] + tree["other_providers"]
        }

    def usage(self):
        return self.placement.call("GET", f"/usages?project_id={self.project}")["usages"]

    def capacity(self):
        found = snapshot(self.placement, self.name).values()
        return sum(
            each["total"] for provider in found for name, each in provider["inventories"].items() if "GPU" in name
        )


@pytest.fixture
def node(placement):
    return Node(placement)


def test_one_call_moves_inventory_and_allocations_and_counts_nothing_twice(node, monkeypatch):
    reshapes = []
    intercept(monkeypatch, lambda method, path, body: path == "/reshaper" and body and reshapes.append(body))
    assert [node.reshape()["changed"] for _ in range(2)] == [True, False]
    assert [list(body["allocations"]) for body in reshapes if body["allocations"]] == [[node.guest]]
    assert node.devices() == {A: (1, []), B: (1, [node.guest])}
    assert (node.usage(), node.capacity()) == ({"VCPU": 1, "DISK_GB": 1, "PGPU": 1}, 2)
    assert node.tree()["node"] == {"uuid": node.root, "totals": {"VCPU": 8}, "traits": ["CUSTOM_RACK_7"]}


def test_devices_that_were_not_counted_at_all_are_allocated_too(node):
    node.placement.release(node.guest)
    node.placement.put(node.root, "inventories", {"VCPU": {"total": 8}})
    node.guest = node.boot(flat=0)
    node.reshape(flat_classes=None)
    assert (node.devices()[B], node.usage()["PGPU"]) == ((1, [node.guest]), 1)


def test_another_owners_free_devices_stay_on_offer_under_its_name(empty_placement):
    node = Node(empty_placement)
    node.reshape(devices=[device(A, owner="libvirt"), device(B, node.guest, owner="libvirt")])
    assert node.devices() == {A: (0, []), B: (0, [node.guest])}
    assert {each["owner"] for each in node.tree()["other_providers"]} == {"libvirt"}


def test_check_mode_gives_the_plan_and_the_blockers_and_writes_nothing(node):
    before = snapshot(node.placement, node.name)
    result = node.reshape(check_mode=True, cloud=cloud(node.placement))
    assert {f"allocate {B} to guest {node.guest}", "take CUSTOM_HAS_H100 from the compute node"} <= set(result["plan"])
    assert (result["changed"], ["`service` role" in each for each in result["blockers"]]) == (True, [True])
    node.reshape(check_mode=True)
    assert snapshot(node.placement, node.name) == before


@pytest.mark.parametrize(
    ("prepare", "said"),
    [
        (lambda node: {"flat_classes": None}, "has CUSTOM_GPU. Set accel_flat_classes"),
        (lambda node: {"flat_traits": ""}, "CUSTOM_RACK_7. Set accel_flat_traits"),
        (lambda node: node.count(total=3), "counts 3 of CUSTOM_GPU, but only 2"),
        (lambda node: {"devices": [device(A), device(B)]}, "on the compute node, but no device"),
        (lambda node: {"devices": [device(A, str(uuid.uuid4())), device(B, node.guest)]}, "no allocation at all"),
        (lambda node: {"devices": [device(A), device(B, node.guest, node.boot(flat=0))]}, "but also belongs to"),
        (lambda node: {"devices": [device(A), {"address": B, "resource_class": "PGPU"}]}, "guests: true"),
        (lambda node: {"devices": [device(A, scrub="vendor"), device(B, node.guest)]}, "Only Nova can count virtual"),
        (lambda node: {"cloud": cloud(node.placement)}, "only the `service` role"),
        (
            lambda node: (
                node.count(total=2, reserved=1) or {"devices": [device(A, owner="libvirt"), device(B, node.guest)]}
            ),
            "nothing says which device",
        ),
    ],
)
def test_what_cannot_be_known_is_not_guessed(node, prepare, said):
    options = prepare(node) or {}
    before = snapshot(node.placement, node.name)
    with pytest.raises(AccelError, match=said):
        node.reshape(**options)
    assert snapshot(node.placement, node.name) == before


def before_the_reshaper(monkeypatch, act):
    waiting = [act]
    intercept(monkeypatch, lambda method, path, body: path == "/reshaper" and body and waiting and waiting.pop()())


def test_a_guest_that_is_deleted_meanwhile_is_not_brought_back(node, monkeypatch):
    before_the_reshaper(monkeypatch, lambda: node.placement.release(node.guest))
    node.reshape()
    assert (node.devices(), node.usage()) == ({A: (1, []), B: (1, [])}, {})


def test_a_guest_that_boots_meanwhile_keeps_its_allocation_and_the_next_run_moves_it(node, monkeypatch):
    late = []
    before_the_reshaper(monkeypatch, lambda: late.append(node.boot()))
    with pytest.raises(AccelError, match="run again"):
        node.reshape()
    assert (node.usage()["CUSTOM_GPU"], node.capacity()) == (2, 2)
    node.reshape(devices=[device(A, *late), device(B, node.guest)])
    assert node.usage() == {"VCPU": 2, "DISK_GB": 2, "PGPU": 2}


class Killed(BaseException):
    pass


def test_a_kill_before_any_write_loses_nothing_opens_nothing_and_is_made_up_for(placement, monkeypatch):
    writes_left = 0

    def kill(method, path, body):
        nonlocal writes_left
        writes_left -= method != "GET"
        if writes_left < 0:
            raise Killed

    intercept(monkeypatch, kill)
    for writes in itertools.count():
        node, writes_left = Node(placement), writes
        try:
            node.reshape()
            break
        except Killed:
            writes_left = 1000
        assert (sum(used for name, used in node.usage().items() if "GPU" in name), node.capacity()) == (1, 2)
        assert "open" not in [each["state"] for each in node.tree()["providers"]]
        node.reshape()
        assert (node.devices(), node.tree()["node"]["traits"]) == (
            {A: (1, []), B: (1, [node.guest])},
            ["CUSTOM_RACK_7"],
        )
    assert writes > 4
