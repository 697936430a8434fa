"""What a conversation costs a BMC, and what it may do to the connection."""

from itertools import pairwise
from types import SimpleNamespace

import pytest

from ansible_collections.acme.accel.plugins.module_utils import waiting
from ansible_collections.acme.accel.plugins.module_utils._redfish import transport
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.redfish.bluefield import BUNDLE_VERSION, FACTORY_VERSION
from lab.redfish.service import RETRY_AFTER, RedfishError
from tests.support.services import bring_up_cards, call, in_production


def requests_to(machine, part):
    return [entry for entry in machine.world.journal if entry["part"] == part and "method" in entry]


@pytest.mark.parametrize(("family", "old_tasks"), [("bluefield3", 30), ("bluefield2", 1)])
def test_a_converged_card_gets_twelve_requests_at_most_over_one_connection(new_machine, family, old_tasks):
    machine = in_production(new_machine(cards=[family]))
    (card,) = machine.cards
    for _ in range(old_tasks):
        card.tasks.end(card.tasks.start(), image_exists=True)
    assert not bring_up_cards(machine)["changed"]
    assert len(requests_to(machine, "dpu0")) <= 12
    assert (machine.world.writes(), card.connections, machine.server.connections) == ([], 1, 1)


def test_an_install_takes_one_connection_and_a_card_behind_its_servers_bmc_shares_it(new_machine):
    machine = new_machine(cards=["standard", "standard"])
    assert bring_up_cards(machine, erase=["gpu01:dpu0", "gpu01:dpu1"], boot_timeout=1)["changed"]
    assert machine.server.connections == 1


@pytest.mark.parametrize("fault", ["closes_connections", "drops_connections"])
def test_a_bmc_that_keeps_no_connection_open_loses_no_write(machine, fault):
    for part in machine.bmcs:
        machine.world.set_fault(part, fault)
    assert bring_up_cards(machine)["cards"][0]["version"] == BUNDLE_VERSION
    assert (machine.server.sessions, machine.cards[0].sessions) == ({}, {})


def test_a_write_whose_answer_is_lost_on_a_kept_connection_is_not_sent_again(machine):
    machine.world.set_fault("dpu0", "drop_after_update")
    assert bring_up_cards(machine)["cards"][0]["version"] == BUNDLE_VERSION
    assert len([write for write in machine.world.writes() if "SimpleUpdate" in write["path"]]) == 1


def test_a_bmc_is_left_alone_for_as_long_as_it_asks(machine):
    in_production(machine, FACTORY_VERSION).world.set_fault("gpu01", "throttles")
    assert call("bmc_server", **machine.bmcs["gpu01"], server="a", state="stopped", interrupt="a")["changed"]
    rests = [
        after["time"] - entry["time"]
        for entry, after in pairwise(requests_to(machine, "gpu01"))
        if entry["status"] == 429
    ]
    assert min(rests) >= RETRY_AFTER - 0.01
    assert (machine.world.events().count(("gpu01", "power off")), machine.server.sessions) == (1, {})


@pytest.mark.parametrize("asked", ["86400", "Fri, 31 Dec 2100 23:59:59 GMT", "soon"])
def test_a_bmc_that_puts_a_request_off_for_ever_is_a_failure(machine, monkeypatch, asked):
    def put_off():
        error = RedfishError(429, "ServiceTemporarilyUnavailable", "Later.")
        error.reply.headers["Retry-After"] = asked
        raise error

    monkeypatch.setattr(machine.server, "_throttle", put_off)
    monkeypatch.setattr(transport, "LONGEST_REST", 0.3)
    with pytest.raises(AccelError, match="HTTP 429: Later"):
        call("bmc_info", **machine.bmcs["gpu01"])


def test_polls_back_off_to_ten_seconds_and_no_two_waits_keep_step(monkeypatch):
    def pauses():
        slept = []
        monkeypatch.setattr(waiting, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
        assert not waiting.wait_for(lambda: False, 1200)
        return slept

    first, second = pauses(), pauses()
    assert (first[0] <= 0.2, max(first) <= 10, min(first[20:-1]) >= 7) == (True, True, True)
    assert first[:20] != second[:20]


def test_an_authority_that_cannot_be_read_is_named(machine, tmp_path):
    (tmp_path / "empty.pem").touch()
    for name in ("empty.pem", "missing.pem"):
        with pytest.raises(AccelError, match=f"no authority can be read from .*{name}"):
            call("bmc_info", **{**machine.bmcs["gpu01"], "ca_path": str(tmp_path / name)})


def test_the_environments_authorities_and_proxy_apply(machine, monkeypatch):
    bmc = machine.bmcs["gpu01"]
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bmc["ca_path"])
    assert call("bmc_info", **{**bmc, "ca_path": None})["system"]["power"] == "Off"
    monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{machine.server.os.ssh_port}")
    monkeypatch.setenv("no_proxy", "example.org")
    with pytest.raises(AccelError, match="does not answer"):
        call("bmc_info", **bmc)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert call("bmc_info", **bmc)["system"]["power"] == "Off"
