"""The scrub module's consent, and the scrub playbook's choice of devices."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import settling
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.plugin_utils.selection import narrow
from tests.support.drives import fit
from tests.support.host import ALICE, CARD, OTHER_CARD
from tests.support.services import call


@pytest.fixture
def drive(host, monkeypatch):
    def with_service(addresses, timeout, real=settling.await_service):
        for address in addresses:
            Keeper(address, None).look()
        real(addresses, 0)

    monkeypatch.setattr(settling, "await_service", with_service)
    return fit(host, monkeypatch)


def scrub(*more, **options):
    devices = [{"address": address, "owner": "libvirt"} for address in (CARD, *more)]
    return call("scrub", devices=devices, server="gpu01", **options)


@pytest.mark.parametrize("erase", [[], ["gpu01:os"], ["gpu02:drives"]])
def test_without_consent_the_rest_is_done_and_the_flag_is_named(host, drive, erase):
    host.add(OTHER_CARD)
    flag = f"-e accel_erase={','.join([*erase, 'gpu01:drives'])}$"
    for check_mode in (True, False):
        with pytest.raises(AccelError, match=flag):
            scrub(OTHER_CARD, erase=erase, check_mode=check_mode)
    assert (drive.holds_secret, host.entry(OTHER_CARD).offered) == (True, True)


def test_consent_is_needed_once(drive):
    assert scrub(erase=["gpu*:drives"])["devices"][0]["open"]
    assert (scrub()["changed"], drive.holds_secret) == (False, False)


def test_a_host_whose_drive_has_a_tenant_passes_without_consent(host, drive):
    host.hold(ALICE)
    assert scrub()["devices"][0]["tenant"] == ALICE
    assert scrub(state="scrubbed", skip_tenants=True)["warnings"] == [f"{CARD} has a tenant, and was left as it is"]


def test_ending_a_tenancy_names_the_flag(host, drive):
    scrub(erase=["gpu01:drives"])
    host.start(ALICE)
    host.destroy(ALICE)
    with pytest.raises(AccelError, match=f"{CARD}: it holds the data of {ALICE}.* -e accel_erase=gpu01:drives"):
        scrub(state="scrubbed")


@pytest.mark.parametrize(
    ("state", "version", "message"), [("scrubbed", "1.0", "only for a"), ("rebaselined", 1.0, "quotes")]
)
def test_a_version_that_would_be_ignored_or_misread_is_refused(drive, state, version, message):
    with pytest.raises(AccelError, match=message):
        scrub(state=state, version=version)


DEVICES = [
    {"name": "gpu", "address": CARD, "virtual_functions": None},
    {"name": "drive", "address": OTHER_CARD, "virtual_functions": None},
    {"name": "slice", "address": "0000:03:00.0", "virtual_functions": {"count": 2}},
]


@pytest.mark.parametrize(
    ("wanted", "addresses", "by_address", "problems"),
    [
        ("all", [CARD, OTHER_CARD], False, 0),
        *((empty, [], False, 1) for empty in ("", " , ", [], None)),
        ("gpu, 02:00.0", [CARD, OTHER_CARD], False, 0),
        ("0000:02:00.0", [OTHER_CARD], True, 0),
        ("gpus,slice,09:00.0", [], True, 3),
    ],
)
def test_the_playbook_takes_names_and_addresses(wanted, addresses, by_address, problems):
    found = narrow(DEVICES, wanted)
    assert [device["address"] for device in found["devices"]] == addresses
    assert (found["by_address"], len(found["problems"])) == (by_address, problems)
