"""What a host costs real Placement and real Keystone."""

import json
import secrets
import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import pacing, schedule, workers
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import as_application, resolve
from ansible_collections.acme.accel.plugins.module_utils.waiting import wait_for
from lab.placement import GATE
from tests.support.fleet_load import Keepers
from tests.support.host import CARD
from tests.support.service import running_service, step_that
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("keystone")

ADDRESSES = [f"0000:{bus:02x}:00.0" for bus in range(1, 9)]


class Node:
    def __init__(self, host, keystone, placement, addresses, **request):
        self.host, self.placement, self.name = host, placement, f"node-{uuid.uuid4().hex[:8]}"
        self.tenant, secret, login = str(uuid.uuid4()), secrets.token_hex(), keystone.cloud(GATE)
        self.providers = {address: self.adopt(address) for address in addresses}
        for address in addresses:
            host.add(address)
        host.ask("enrolled", *addresses, hypervisor=self.name, **request)
        made = call("scrub_credential", cloud=login, hypervisor=self.name, devices=addresses, secret=secret)
        self.settings = {**as_application(resolve(login), id=made["id"], secret=secret), "ca": None}
        host.write(paths.CREDENTIAL, json.dumps(self.settings))

    def adopt(self, address):
        return self.placement.adopt(self.name, {"address": address, "resource_class": "PGPU", "one_time_use": "true"})

    def is_open(self, address=CARD):
        return not self.placement.get(self.providers[address], "inventories")["PGPU"]["reserved"]

    def rent(self):
        self.placement.claim(self.providers[CARD], self.tenant)
        self.host.start(self.tenant)


@pytest.fixture
def node(host, keystone, nova, monkeypatch):
    node = Node(host, keystone, nova, ADDRESSES)
    node.keepers = Keepers(ADDRESSES, monkeypatch)
    assert logins(node.keepers.run(15)) == 1
    assert all(map(node.is_open, ADDRESSES))
    return node


def logins(requests):
    return sum(path.endswith("/auth/tokens") for _, _, path in requests)


def test_a_host_of_eight_asks_four_times_a_minute_at_most_whether_idle_rented_or_stopped(node):
    assert 0 < node.keepers.busiest_minute(180) <= 4
    for change in (node.rent, lambda: node.host.stop(node.tenant)):
        change()
        node.keepers.wake()
        node.keepers.run(15)
        assert node.keepers.busiest_minute(180) <= 4

    # Nova undefines the stopped guest's domain, which wakes the service, and frees its allocation a little later.
    node.host.undefine(node.tenant)
    node.keepers.wake()
    node.keepers.run(20)
    node.placement.release(node.tenant)
    node.keepers.run(4)
    assert node.is_open()


def test_an_allocation_that_outlives_its_domain_is_watched_slowly_and_a_forgotten_one_is_found(node):
    node.rent()
    node.keepers.run(15)
    node.placement.release(node.tenant)
    node.keepers.run(2 * schedule.TURN)
    assert node.host.entry().forgotten
    node.placement.set_reserved(node.providers[CARD], 0)
    node.placement.claim(node.providers[CARD], node.tenant)
    node.host.destroy(node.tenant)
    node.keepers.wake()
    node.keepers.run(schedule.EAGER_SPELL + 5)
    assert node.keepers.busiest_minute(120) <= 4 + 6
    node.placement.release(node.tenant)
    node.keepers.run(schedule.SLOW_INTERVAL + 2)
    assert node.is_open()


def test_providers_that_refuse_the_host_cost_no_login_and_their_devices_are_scrubbed(node):
    for address, provider in node.providers.items():
        node.placement.call("DELETE", f"/resource_providers/{provider}")
        node.adopt(address)
    node.host.reboot()
    assert logins(node.keepers.run(45)) == 0
    assert ({node.host.entry(each).state for each in ADDRESSES}, node.keepers.busiest_minute(120) <= 4) == (
        {"clean"},
        True,
    )


def test_a_refused_login_is_tried_ever_more_seldom_until_an_operator_acts(node):
    wrong = {**node.settings, "auth": {**node.settings["auth"], "application_credential_secret": "wrong"}}
    node.host.write(paths.CREDENTIAL, json.dumps(wrong))
    assert 2 <= logins(node.keepers.run(300)) <= 5
    assert "Keystone gives the host no token" in node.host.entry().waiting
    node.host.write(paths.CREDENTIAL, json.dumps(node.settings))
    node.keepers.run(12)
    assert node.host.entry().waiting is None


def test_a_provider_that_falls_open_during_a_scrub_is_closed_again(host, keystone, nova, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "TICK", 0.02)
    monkeypatch.setattr(schedule, "IDLE_INTERVAL", 0.2)
    monkeypatch.setattr(pacing, "LISTING_INTERVAL", (0.2, 0.3))
    step = step_that(tmp_path / "wipe", f"cd {tmp_path}; touch begun; until [ -e go ]; do sleep 0.1; done")
    node = Node(host, keystone, nova, [CARD], steps=[step])
    with running_service(host):
        try:
            assert wait_for((tmp_path / "begun").exists, 40)
            nova.set_reserved(node.providers[CARD], 0)
            assert (wait_for(lambda: not node.is_open(), 20), host.entry().state) == (True, "scrubbing")
        finally:
            (tmp_path / "go").touch()
        assert wait_for(node.is_open, 40)
