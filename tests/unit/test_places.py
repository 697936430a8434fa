"""One BMC is one server, however its address is spelt."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.signature import comparable
from ansible_collections.acme.accel.plugins.plugin_utils.checks.places import clashes, place

ONE, TWO = "bmc/redfish/v1/Systems/1", "bmc/redfish/v1/Systems/2"
RESOLVED = {host: frozenset(["192.0.2.1"]) for host in ("bmc", "alias", "192.0.2.1")}


def found(*entries):
    """Each is SERVER[/CARD], an address and perhaps a serial number. What the server `a` is told."""
    places = [place(name[0], name[2:] or None, address, [*serial, None][0]) for name, address, *serial in entries]
    own = [each for each in places if each.server == "a"]
    return " ".join(map(str, clashes(own, [each for each in places if each not in own], RESOLVED)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *(("bmc", each) for each in ("BMC.", "https://bmc:443/", "http://bmc", "alias", "192.0.2.1", ONE)),
        ("192.0.2.1", "[::ffff:c000:201]"),
        ("2001:db8::1", "https://[2001:0DB8:0:0::0001]:443/redfish/v1"),
        ("http://bmc:8443", "redfish-virtualmedia+https://bmc:8443"),
        ("bmc/redfish/v1/Systems/System.1", "idrac-virtualmedia://alias/redfish/v1/Systems/system%2E1/"),
    ],
)
def test_one_bmc_in_two_spellings(one, other):
    assert "it has the same BMC as b." in found(("a", one), ("b", other))
    assert "its card x has the same BMC as b's card y." in found(("a/x", one), ("b/y", other))
    assert "it has the same BMC as b's card y." in found(("a", one), ("b", "own"), ("b/y", other))


def test_a_copied_serial_number_and_a_copied_address_beside_a_new_one():
    assert "same serial number as b" in found(("a", "one", 1662), ("b", "other", " 1662"))
    assert "same BMC as b" in found(("a", "bmc", "S1"), ("b", "bmc", "S2"))


@pytest.mark.parametrize(
    "entries",
    [
        [("a", ONE), ("b", TWO)],
        [("a", ONE, "chassis"), ("b", TWO, "chassis")],
        [("a", "bmc:8001"), ("b", "bmc:8002")],
        [("a", "bmc"), ("a/x", "alias")],
        [("a", "bmc"), ("a/x", "bmc", "S1"), ("a/y", "bmc", "S2")],
        [("a", ONE), ("a/x", "bmc", "S1"), ("b", TWO), ("b/x", "bmc", "S2")],
        [("a", "bmc", "S1"), ("b", "alias", "S2")],
        [("a", "one", "Default string"), ("b", "other", "Default string")],
    ],
)
def test_different_systems_stay_legal(entries):
    assert found(*entries) == ""


@pytest.mark.parametrize("blank", ["", "0123456789", "To Be Filled By O.E.M.", "00000000-0000-0000-0000-000000000000"])
def test_what_a_maker_left_blank_identifies_nothing(blank):
    assert comparable(blank) is None
