"""The module against real Ironic. Fake hardware stands in wherever a node must be deployed."""

import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils.cloud.ironic import Ironic
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.errors import LabError
from tests.support.ironic import gate
from tests.support.programs import ad_hoc

pytestmark = pytest.mark.xdist_group("ironic")

CARDS = [{"name": "dpu0", "version": "2.9"}]


@pytest.fixture
def available(ironic):
    ironic.enrol("gpu01")
    ironic.move("gpu01", "manage", "provide")
    return ironic


def standing(ironic, name="gpu01"):
    node = ironic.node(name)
    return node["provision_state"], node["maintenance"]


def deploy(ironic, name="gpu01"):
    ironic.move(name, "active")


def test_an_available_node_is_taken_back_and_cannot_be_deployed_even_if_someone_provides_it(available):
    assert (gate(available, check_mode=True)["changed"], standing(available)) == (True, ("available", False))
    assert [gate(available)["changed"] for _ in range(2)] == [True, False]
    assert standing(available) == ("manageable", True)
    available.move("gpu01", "provide")
    with pytest.raises(LabError, match="maintenance"):
        deploy(available)


def test_a_released_node_is_taken_again_only_for_new_cards_after_a_tenant_or_when_named(available):
    def is_taken(cards=CARDS, **options):
        return gate(available, check_mode=True, cards=cards, **options)["held"]

    gate(available, cards=CARDS)
    assert [gate(available, "released", cards=CARDS, results=CARDS)["changed"] for _ in range(2)] == [True, False]
    assert standing(available) == ("available", False)
    assert available.node("gpu01")["extra"]["accel_gate"]["cards"][0]["version"] == "2.9"
    assert (is_taken(), is_taken([{**CARDS[0], "bmc": {"password": "new"}}])) == (False, False)
    assert (is_taken([{"name": "dpu0", "version": "3.0"}]), is_taken(rearm=["gpu*"])) == (True, True)
    available.move("gpu01", "active", "deleted")
    assert is_taken()


def test_a_failed_node_that_someone_provides_by_hand_does_not_pass_for_checked(available):
    gate(available, cards=CARDS)
    gate(available, "released", cards=CARDS)
    gate(available, cards=CARDS, rearm=["gpu01"])
    gate(available, "failed", reason="dpu0 is dead")
    available.call("DELETE", "/nodes/gpu01/maintenance")
    available.move("gpu01", "provide")
    assert gate(available, cards=CARDS)["held"]


def with_deployed_child(ironic):
    ironic.enrol("dpu", parent_node=ironic.node("gpu01")["uuid"])
    ironic.move("dpu", "manage", "provide", "active")


NOT_OURS = {
    "it is active": deploy,
    "claimed": lambda ironic: ironic.edit("gpu01", "/instance_uuid", str(uuid.uuid4())),
    "someone else's maintenance": lambda ironic: ironic.call("PUT", "/nodes/gpu01/maintenance", {"reason": "a fan"}),
    "retired": lambda ironic: (ironic.move("gpu01", "manage"), ironic.edit("gpu01", "/retired", True)),
    "its child dpu is active": with_deployed_child,
    "by another": lambda ironic: gate(ironic, holder="another"),
}


@pytest.mark.parametrize("why", NOT_OURS)
def test_a_node_that_is_not_ours_is_never_written_to(available, why, monkeypatch):
    NOT_OURS[why](available)
    call, methods = Ironic.call, set()
    monkeypatch.setattr(Ironic, "call", lambda self, *a, **k: (methods.add(a[0]), call(self, *a, **k))[1])
    for state in ("held", "failed"):
        result = gate(available, state, rearm=["*"], interrupt=["*"])
        assert (result["held"], why in result["reason"]) == (False, True)
    with pytest.raises(AccelError, match="does not hold it"):
        gate(available, "released")
    assert methods == {"GET"}


def test_a_deployment_that_begins_just_before_the_hold_wins(available, monkeypatch):
    take = Ironic.set_maintenance
    monkeypatch.setattr(Ironic, "set_maintenance", lambda *arguments: (deploy(available), take(*arguments)))
    assert gate(available)["reason"] == "it is active"
    assert standing(available) == ("active", False)


def test_of_two_runs_that_write_at_once_the_first_gives_way(available, monkeypatch):
    take = Ironic.set_maintenance
    theirs = "acme.accel: held until 2999-01-01T00:00:00Z by another"
    monkeypatch.setattr(Ironic, "set_maintenance", lambda *a: (take(*a), take(*a[:2], theirs)))
    assert gate(available)["held"] is False


def test_a_node_that_is_on_needs_consent_and_is_handed_back_off(available):
    available.power("gpu01", "power on")
    with pytest.raises(AccelError, match="-e accel_interrupt=gpu01"):
        gate(available)
    assert standing(available) == ("available", False)
    gate(available, interrupt=["gpu01"])
    gate(available, "released")
    assert available.node("gpu01")["power_state"] == "power off"


def test_a_node_that_must_stay_on_is_refused(ironic):
    ironic.enrol("gpu01", disable_power_off=True)
    with pytest.raises(AccelError, match="never be turned off"):
        gate(ironic, erase="gpu01:os")


def test_a_failure_is_on_the_node_and_a_schedule_waits_before_it_tries_again(available):
    gate(available)
    assert [gate(available, "failed", reason="dpu0:\n dead")["changed"] for _ in range(2)] == [True, False]
    node = available.node("gpu01")
    assert (node["maintenance_reason"], node["extra"]["accel_gate"]["state"]) == (
        "acme.accel: failed: dpu0: dead",
        "failed",
    )
    assert "it failed at" in gate(available, holder="cron", retry_after=600)["reason"]
    assert gate(available, holder="another")["held"]


@pytest.mark.parametrize(
    ("info", "address", "is_same"),
    [
        ({"redfish_address": "127.0.0.1"}, "https://LOCALHOST:443/", True),
        ({"ipmi_address": "127.0.0.1"}, "127.0.0.1:8443", True),
        ({"ipmi_address": "127.0.0.2"}, "127.0.0.1", False),
        ({"redfish_address": "https://127.0.0.1:8000"}, "127.0.0.1:8001", False),
        (
            {"redfish_address": "127.0.0.1", "redfish_system_id": "redfish/v1/Systems/2"},
            "127.0.0.1/redfish/v1/Systems/1",
            False,
        ),
    ],
)
def test_the_inventorys_bmc_must_be_the_nodes(ironic, info, address, is_same):
    ironic.enrol("gpu01", driver_info=info)
    if is_same:
        assert gate(ironic, check_mode=True, bmc_address=address, erase="gpu01:os")["held"]
    else:
        with pytest.raises(AccelError, match="Correct accel_bmc or accel_ironic_node"):
            gate(ironic, bmc_address=address, erase="gpu01:os")


def test_a_login_that_may_not_see_the_nodes_bmc_is_refused(ironic):
    # As Ironic's policy shows it to a lessee.
    ironic.enrol(
        "gpu01", driver_info={"content": "** Redacted - requires baremetal:node:get:driver_info permission. **"}
    )
    with pytest.raises(AccelError, match="hides its driver_info"):
        gate(ironic, bmc_address="127.0.0.1", erase="gpu01:os")


def test_ironic_leaves_a_managed_childs_power_alone_too(available):
    available.enrol("dpu", parent_node=available.node("gpu01")["uuid"])
    available.move("dpu", "manage")
    gate(available)
    assert standing(available, "dpu") == ("manageable", True)
    gate(available, "released")
    assert standing(available, "dpu") == ("manageable", False)


def test_a_node_that_ironic_cannot_reach_or_does_not_have(ironic, machine):
    with pytest.raises(AccelError, match="Node gpu01 could not be found"):
        gate(ironic)
    ironic.enrol("gpu01", {**machine.bmcs["gpu01"], "password": "mistyped"})
    with pytest.raises(AccelError, match="it is enroll, not manageable: Failed to get power state"):
        gate(ironic, erase="gpu01:os")


def test_ad_hoc(available, tmp_path):
    assert ad_hoc(tmp_path, "ironic_gate", "cloud=lab node=gpu01")["held"]


@pytest.mark.parametrize("verbs", [[], ["manage"], ["manage", "provide", "manage"]])
def test_a_node_that_was_not_free_is_left_alone_unless_it_may_be_erased(ironic, verbs):
    ironic.enrol("gpu01")
    ironic.move("gpu01", *verbs)
    before = standing(ironic)
    left = gate(ironic, interrupt="gpu01", erase="gpu01:dpu0")
    assert (left["held"], standing(ironic)) == (False, before)
    assert left["reason"].endswith("accel_erase=gpu01:dpu0,gpu01:os")
    assert gate(ironic, erase="gpu01:os")["held"]
    with pytest.raises(AccelError, match="would erase it"):
        gate(ironic, "released")
    assert gate(ironic, "released", erase="gpu01:os")["provision_state"] == "available"


def test_a_node_from_the_pool_stays_the_hooks_to_provide_until_someone_ends_its_maintenance(available):
    gate(available)
    gate(available, "failed", reason="dpu0 is dead")
    assert gate(available, check_mode=True)["held"]
    available.call("DELETE", "/nodes/gpu01/maintenance")
    assert not gate(available)["held"]
    gate(available, "failed", reason="dpu0 is dead")
    assert not gate(available)["held"]


def test_a_node_that_someone_takes_from_the_pool_at_the_same_moment_is_theirs(available, monkeypatch):
    def set_maintenance(self, *arguments, real=Ironic.set_maintenance):
        available.move("gpu01", "manage")
        real(self, *arguments)

    monkeypatch.setattr(Ironic, "set_maintenance", set_maintenance)
    assert (gate(available)["held"], standing(available)) == (False, ("manageable", False))
