"""The service's decisions against real Placement, with the narrow policy that operators are given."""

import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt import guests
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import connect, resolve
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import GATE, cloud
from tests.support.host import CARD, SECRET
from tests.support.services import call

SPEC = {"address": CARD, "resource_class": "PGPU", "one_time_use": "true"}


class Node:
    def __init__(self, host, placement, hypervisor):
        self.host, self.nova, self.hypervisor = host, placement, hypervisor
        self.alice, self.bob = str(uuid.uuid4()), str(uuid.uuid4())
        self.card = host.add()
        call("device_providers", cloud=cloud(placement), hypervisor=hypervisor, devices=[SPEC])
        self.provider = placement.adopt(hypervisor, SPEC)
        host.ask("enrolled", hypervisor=hypervisor)
        self.client = connect(resolve(cloud(placement, GATE)))
        self.look = Keeper(CARD, lambda: self.client).look

    @property
    def is_open(self):
        return self.nova.get(self.provider, "inventories")["PGPU"]["reserved"] == 0

    def stands(self):
        """After the service has looked twice: the state, whether it is open, and whether the data is there."""
        self.look()
        self.look()
        return self.host.entry().state, self.is_open, self.card.memory[:16] == SECRET

    def allocate_elsewhere_on_host(self, consumer):
        other = self.nova.adopt(self.hypervisor, {**SPEC, "address": "0000:77:00.0"})
        self.nova.claim(other, consumer)


OPEN = ("clean", True, False)
KEPT = ("assigned", False, True)


@pytest.fixture
def node(host, placement, hypervisor):
    return Node(host, placement, hypervisor)


@pytest.fixture
def occupied(node):
    assert node.stands() == OPEN
    node.nova.claim(node.provider, node.alice)
    node.host.start(node.alice)
    return node


def test_the_first_scrub_opens_it_and_changes_nothing_but_reserved(node):
    before = node.nova.get(node.provider, "inventories")["PGPU"]
    assert node.stands() == OPEN
    assert node.nova.get(node.provider, "inventories")["PGPU"] == {**before, "reserved": 0}
    assert (node.card.resets, node.host.entry().offered) == (1, True)


def test_nothing_opens_until_libvirt_calls_the_hook(node):
    node.host.calls_hook = False
    assert node.stands() == ("clean", False, False)
    assert "libvirt does not call" in node.host.entry().waiting
    node.host.calls_hook = True
    assert node.stands() == OPEN


def test_a_provider_without_one_time_use_is_kept_closed(node):
    assert node.stands() == OPEN
    node.nova.adopt(node.hypervisor, {**SPEC, "one_time_use": "false"})
    assert node.stands() == ("clean", False, False)


def test_a_delete_ends_the_tenancy(occupied):
    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    assert occupied.stands() == OPEN


def test_an_allocation_alone_keeps_it_as_in_a_hard_reboot_or_a_resize(occupied):
    occupied.host.destroy(occupied.alice)
    assert occupied.stands() == KEPT
    migration = str(uuid.uuid4())
    occupied.nova.release(occupied.alice)
    occupied.nova.set_reserved(occupied.provider, 0)
    occupied.nova.claim(occupied.provider, migration)
    assert occupied.stands() == KEPT


def test_a_holder_alone_keeps_it(occupied):
    occupied.nova.release(occupied.alice)
    occupied.host.guests.clear()
    assert occupied.stands() == KEPT
    assert occupied.card.resets == 1


def test_a_stopped_domain_alone_keeps_it(occupied):
    occupied.host.stop(occupied.alice)
    occupied.nova.release(occupied.alice)
    assert occupied.stands() == KEPT


def test_a_tenant_with_an_allocation_on_the_host_keeps_it_until_it_runs_without_it(occupied):
    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    occupied.allocate_elsewhere_on_host(occupied.alice)
    assert occupied.stands() == KEPT
    occupied.host.define(occupied.alice, "0000:77:00.0", running=True)
    assert occupied.stands() == OPEN


def test_a_tenant_that_has_moved_to_another_host_does_not_keep_it(occupied):
    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    occupied.nova.claim(occupied.nova.adopt(f"other-{occupied.hypervisor}", SPEC), occupied.alice)
    assert occupied.stands() == OPEN


@pytest.mark.parametrize("unreadable", ["placement", "libvirt", "provider"])
def test_what_cannot_be_read_is_a_reason_to_wait(occupied, monkeypatch, unreadable):
    def fail():
        raise AccelError("libvirt is down", "Start it.")

    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    if unreadable == "placement":
        occupied.client = connect(resolve(cloud(occupied.nova, "nobody")))
    elif unreadable == "libvirt":
        monkeypatch.setattr(guests, "list_guests", fail)
    else:
        occupied.nova.call("PUT", f"/resource_providers/{occupied.provider}", {"name": f"x{occupied.hypervisor}"})
    assert occupied.stands() == KEPT
    assert occupied.host.entry().waiting


def test_a_provider_that_falls_open_is_closed_again(occupied):
    occupied.nova.set_reserved(occupied.provider, 0)
    assert occupied.stands() == KEPT


def test_it_is_closed_even_when_the_ledger_is_lost(node):
    assert node.stands() == OPEN
    paths.LEDGER.write_bytes(b"noise" * 1000)
    node.look()
    assert not node.is_open


def test_a_hot_plugged_device_becomes_its_guests(node):
    assert node.stands() == OPEN
    node.host.hold(node.alice)
    assert node.stands() == KEPT
    assert node.host.entry().tenant == node.alice


def test_a_claim_that_no_hook_saw_costs_a_scrub(node):
    assert node.stands() == OPEN
    node.nova.claim(node.provider, node.alice)
    node.card.memory[:16] = SECRET
    node.nova.release(node.alice)
    assert node.stands() == OPEN


def test_a_claim_during_the_scrub_keeps_it_from_opening_on_that_scrub(node):
    def claim_and_leave():
        node.nova.set_reserved(node.provider, 0)
        node.nova.claim(node.provider, node.bob)
        node.nova.release(node.bob)

    node.card.during_scrub = claim_and_leave
    node.look()
    assert not node.is_open
    node.card.during_scrub = lambda: None
    assert (node.stands(), node.card.resets) == (OPEN, 2)


def test_a_hold_closes_it_and_it_is_scrubbed_again_afterwards(node):
    assert node.stands() == OPEN
    node.host.ask("held")
    assert (node.stands(), node.card.resets) == (("clean", False, False), 1)
    node.host.ask("unheld")
    assert (node.stands(), node.card.resets) == (OPEN, 2)


def test_a_quarantined_device_stays_closed(occupied):
    occupied.card.rom = b""
    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    assert occupied.stands() == ("quarantined", False, False)


def test_an_open_device_is_closed_when_libvirt_restarts_without_the_hook(node):
    assert node.stands() == OPEN
    node.host.calls_hook = False
    node.host.restart_libvirt()
    node.look()
    assert not node.is_open
    node.host.calls_hook = True
    assert node.stands() == OPEN


def test_the_deletion_of_a_stopped_guest_is_noticed_between_looks(occupied):
    watching = Keeper(CARD, lambda: occupied.client)
    occupied.host.destroy(occupied.alice)
    watching.look()
    occupied.nova.release(occupied.alice)
    watching.look(routine=True)
    assert not occupied.is_open
    watching.schedule.wake()
    watching.look(routine=True)
    assert occupied.is_open


def test_a_quarantined_device_cannot_be_scheduled_even_if_something_opens_it(occupied):
    occupied.card.rom = b""
    occupied.host.destroy(occupied.alice)
    occupied.nova.release(occupied.alice)
    occupied.stands()
    occupied.nova.set_reserved(occupied.provider, 0)
    assert occupied.provider not in occupied.nova.candidates("PGPU")
