"""How the collection talks to a BMC."""

import gc

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.redfish.server import CHASSIS
from lab.redfish.service import SESSIONS, RedfishError, Reply
from tests.support.servers import goes_away
from tests.support.services import call, in_production


def test_an_unknown_certificate_gets_no_password(machine):
    options = {**machine.bmcs["gpu01"], "ca_path": None}
    with pytest.raises(AccelError, match=r"is not trusted.*Set ca_path"):
        call("bmc_info", **options)
    assert machine.world.journal == []
    assert call("bmc_info", **options, validate_certs=False)["system"]["power"] == "Off"


def test_a_wrong_password_is_tried_once(machine):
    with pytest.raises(AccelError, match="refused the user root"):
        call("bmc_info", **{**machine.bmcs["gpu01"], "password": "wrong"})
    assert machine.server.failed_logins == 1


def test_a_forgotten_session_is_renewed_and_none_is_left(machine):
    machine.world.set_fault("gpu01", "forget_sessions")
    assert call("bmc_info", **machine.bmcs["gpu01"])["devices"][0]["serial"] == machine.cards[0].serial
    assert machine.server.sessions == {}


@pytest.mark.parametrize("module", ["bmc_info", "bmc_server", "nested_device"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [("html", "not a Redfish document"), ("hang", "hangs"), ("endless_body", "did not end within 16 MiB")],
)
def test_a_broken_bmc_is_a_clear_failure_without_waiting_for_a_boot(machine, module, fault, message):
    part = "dpu0" if module == "nested_device" else "gpu01"
    in_production(machine).world.set_fault(part, fault)
    options = {"bmc_info": {}, "bmc_server": {"server": "a"}, "nested_device": {"server": "a", "name": "b"}}[module]
    with pytest.raises(AccelError, match=message):
        call(module, **machine.bmcs[part], **options, timeout=1 if fault == "hang" else 30)


@pytest.mark.parametrize("fault", ["paged", "paged_without_link", "broken_expand", "nulls"])
def test_quirks_of_collections_hide_no_card(new_machine, fault):
    machine = new_machine(cards=["standard"] * 3)
    machine.world.set_fault("gpu01", fault)
    assert [each["serial"] for each in call("bmc_info", **machine.bmcs["gpu01"])["devices"]] == [
        card.serial for card in machine.cards
    ]


def test_a_paging_loop_is_a_failure(new_machine):
    machine = new_machine(cards=["standard"] * 2)
    machine.world.set_fault("gpu01", "paging_loop")
    with pytest.raises(AccelError, match="go round in a loop"):
        call("bmc_info", **machine.bmcs["gpu01"])
    assert (len(machine.world.journal) < 10, machine.server.sessions) == (True, {})


def test_expand_is_used_where_it_is_offered(new_machine):
    machine = new_machine(cards=["bluefield3"] * 4)
    assert len(call("bmc_info", **machine.bmcs["gpu01"])["devices"]) == 4
    assert f"{CHASSIS}/PCIeDevices?$expand=.($levels=1)" in [entry["path"] for entry in machine.world.journal]
    assert [entry for entry in machine.world.journal if "/PCIeDevices/" in entry["path"]] == []


def test_a_full_session_table_is_named(machine):
    machine.world.set_fault("gpu01", "sessions_full")
    with pytest.raises(AccelError, match="answered the login with HTTP 503: RAC0218"):
        call("bmc_info", **machine.bmcs["gpu01"])


def test_a_forbidden_resource_costs_no_second_session(machine, monkeypatch):
    def forbid(documents, path, query, read=machine.server._read):
        if "PCIeDevices" in path:
            raise RedfishError(403, "InsufficientPrivilege", "No.")
        return read(documents, path, query)

    monkeypatch.setattr(machine.server, "_read", forbid)
    with pytest.raises(AccelError, match=r"does not let root GET \S*PCIeDevices: No"):
        call("bmc_info", **machine.bmcs["gpu01"])
    assert machine.server.sessions == {}


@pytest.mark.parametrize("how", ["link", "redirect"])
def test_credentials_go_to_no_other_address(machine, monkeypatch, how):
    elsewhere = in_production(machine).bmcs["dpu0"]["address"]
    if how == "link":
        monkeypatch.setattr(
            machine.server, "root_properties", {"Links": {"Sessions": {"@odata.id": elsewhere + SESSIONS}}}
        )
    else:
        monkeypatch.setattr(
            machine.server, "_log_in", lambda body: Reply(307, None, {"Location": elsewhere + SESSIONS})
        )
    with pytest.raises(AccelError, match="credentials go to no other address"):
        call("bmc_info", **machine.bmcs["gpu01"])
    assert [entry for entry in machine.world.journal if entry["part"] == "dpu0"] == []


def test_a_login_that_met_an_absent_bmc_does_not_end_the_next_ones_session(machine):
    def handle(*request, answer=machine.server.handle):
        gc.collect()
        return answer(*request)

    machine.server.handle = handle
    goes_away(machine.server, lambda *_: True)
    assert call("bmc_info", **machine.bmcs["gpu01"])["system"]["power"] == "Off"
    assert machine.server.sessions == {}
