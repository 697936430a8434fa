"""How the collection talks to a BMC, and what it makes of real ones."""

from contextlib import contextmanager

import pytest

from ansible_collections.acme.accel.plugins.module_utils.bmc import transport
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.redfish.https import make_tls, serve
from lab.redfish.service import SESSIONS, Reply, Service
from lab.redfish.world import World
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


def test_a_web_page_is_named_as_such(machine):
    machine.world.set_fault("gpu01", "html")
    with pytest.raises(AccelError, match="not a Redfish document"):
        call("bmc_info", **machine.bmcs["gpu01"])


def test_an_answer_has_a_size_limit(machine, monkeypatch):
    monkeypatch.setattr(transport, "LARGEST_BODY", 100)
    with pytest.raises(AccelError, match="did not end within"):
        call("bmc_info", **machine.bmcs["gpu01"])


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


@contextmanager
def replay(documents, directory):
    service = Service(World(), "capture")
    service.documents = lambda: {path.rstrip("/"): each for path, each in documents.items() if "/Sessions" not in path}
    with serve(service, make_tls(directory / "ca.pem")) as address:
        yield {
            "address": address,
            "username": "root",
            "password": service.password,
            "ca_path": str(directory / "ca.pem"),
        }


@pytest.mark.parametrize(
    ("name", "kind", "count", "serial"),
    [
        ("bluefield3-bmc", "dpu", 1, "MT2423600ANG"),
        ("dell-r750-2x-bluefield3", "dpu", 2, "MT2328XZ1GA3"),
        ("hpe-dl385-bluefield2", "dpu", 1, "MT2246XZ0908"),
        ("nvidia-dgx-h100", "gpu", 8, "1652923003067"),
    ],
)
def test_the_accelerators_of_real_machines(capture, tmp_path, name, kind, count, serial):
    with replay(capture(name), tmp_path) as bmc:
        serials = [device["serial"] for device in call("bmc_info", **bmc)["devices"] if device["kind"] == kind]
    assert (len(serials), serial in serials) == (count, True)


def test_a_real_bluefield_reads_as_ready(capture, tmp_path):
    version = "bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod"
    with replay(capture("bluefield3-bmc"), tmp_path) as bmc:
        result = call("nested_device", **bmc, server="a", name="dpu0", version=version, boot_timeout=1)
    assert (result["changed"], result["ready"]) == (False, True)
