"""Values as people write them."""

import shlex

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.acme.accel.plugins.module_utils import consent
from ansible_collections.acme.accel.plugins.module_utils._host.pci.identity import parse_address, parse_id
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import format_address
from ansible_collections.acme.accel.plugins.module_utils._redfish.addresses import BmcAddress, image_url
from ansible_collections.acme.accel.plugins.module_utils.consent import Consent
from ansible_collections.acme.accel.plugins.module_utils.declarations import resource_class
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError


@pytest.mark.parametrize(
    ("written", "origin", "system"),
    [
        ("bmc.example.org", "https://bmc.example.org", None),
        (" BMC.example.org:8443/ ", "https://bmc.example.org:8443", None),
        ("HTTPS://bmc/redfish/v1/", "https://bmc", None),
        ("bmc/redfish/v1/Systems", "https://bmc", None),
        ("https://bmc/redfish/v1/Systems/System.Embedded.1/", "https://bmc", "/redfish/v1/Systems/System.Embedded.1"),
        ("redfish://bmc/redfish/v1/Systems/1", "https://bmc", "/redfish/v1/Systems/1"),
        ("idrac-virtualmedia+https://bmc:443", "https://bmc:443", None),
        ("ilo5-redfish://bmc", "https://bmc", None),
        ("redfish-virtualmedia+http://bmc:8000", "http://bmc:8000", None),
        ("2001:db8::1", "https://[2001:db8::1]", None),
        ("[2001:db8::1]:8443", "https://[2001:db8::1]:8443", None),
    ],
)
def test_bmc_addresses(written, origin, system):
    assert BmcAddress.parse(written) == BmcAddress(origin, system)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("ipmi://bmc", "not Redfish"),
        ("https://root:hunter2@bmc", "holds credentials"),
        ("root:hunter2@bmc", "holds credentials"),
        ("https://root:hun/ter2@bmc", "holds credentials"),
        ("bmc:port", "no valid host"),
        ("https://", "no valid host"),
        ("bmc/login.html", "not a system"),
    ],
)
def test_bad_bmc_addresses(written, message):
    with pytest.raises(AccelError, match=message) as error:
        BmcAddress.parse(written)
    assert "ter2" not in str(error.value)


@pytest.mark.parametrize("written", ["/srv/compute.iso", "images.example.org/a.iso", "https://me:secret@images/a.iso"])
def test_bad_images(written):
    with pytest.raises(AccelError, match="image"):
        image_url(written)


@given(st.integers(0, 0x1FFFF), st.integers(0, 255), st.integers(0, 31), st.integers(0, 7))
def test_every_spelling_of_a_pci_address_is_the_same_address(domain, bus, slot, function):
    canonical = format_address(domain, bus, slot, function)
    spellings = [
        canonical.upper(),
        f" {canonical}\n",
        f"{domain:08X}:{bus:02X}:{slot:02X}.{function}",
        f"0x{canonical}",
    ]
    spellings += [f"pci_{domain:04x}_{bus:02x}_{slot:02x}_{function}"] + [canonical[5:]] * (domain == 0)
    assert {parse_address(spelling) for spelling in spellings} == {canonical}


@pytest.mark.parametrize("written", ["../../0000:01:00.0", "0000:01:00", "0000:01:20.0", "0000:01:00.8", ""])
def test_bad_pci_addresses(written):
    with pytest.raises(AccelError):
        parse_address(written)


@pytest.mark.parametrize("written", ["10de", "10DE", "0x10DE", " 0X10de "])
def test_pci_ids(written):
    assert parse_id(written, "vendor_id") == "10de"


@pytest.mark.parametrize("unquoted", ["0x10de", "2330", "0000:01:00.0", "0123"])
def test_what_yaml_has_made_a_number_is_not_guessed_at(unquoted):
    with pytest.raises(AccelError, match=r"YAML has read vendor_id as a number\. Put it in quotes"):
        parse_id(yaml.safe_load(unquoted), "vendor_id")


@pytest.mark.parametrize(
    ("written", "expected"), [("pgpu", "PGPU"), ("h100-sxm", "CUSTOM_H100_SXM"), ("CUSTOM_H100", "CUSTOM_H100")]
)
def test_resource_classes(written, expected):
    assert resource_class(written) == expected


def given_consent(target="os", server="gpu01", **options):
    return Consent.from_options({"server": server, **options}, target)


@pytest.mark.parametrize("written", ["gpu01", "a, gpu01 ,", ["a", "gpu0?"], ["a,gpu*"], "a\ngpu01"])
def test_consent_as_a_list_or_a_survey_answer(written):
    assert given_consent(interrupt=written).allows("interrupt")


@pytest.mark.parametrize("written", [None, "", [], [""], "gpu0", "gpu011", "GPU01", "true", "all"])
def test_no_consent(written):
    assert not given_consent(interrupt=written).allows("interrupt")


def test_consent_to_erase_a_card_is_not_consent_to_erase_its_host():
    assert given_consent("dpu0", erase="gpu*:dpu0").allows("erase")
    assert not given_consent("os", erase="gpu*:dpu0").allows("erase")
    assert not given_consent("dpu0", erase="gpu02:dpu0").allows("erase")
    assert not given_consent("dpu0", erase="gpu*:dpu0").allows("reinstall")


@pytest.mark.parametrize("written", ["gpu01", "*", "gpu01:*", "gpu01:", ":os"])
def test_erasing_must_name_its_target(written):
    with pytest.raises(AccelError, match="must name its target"):
        consent.parse("erase", written)


def test_the_flags_to_add_keep_the_consent_already_given():
    with pytest.raises(AccelError) as error:
        given_consent(erase="rack*:dpu0").require(["interrupt", "erase"], "no", "If so")
    flags = shlex.split(str(error.value).partition("run again with ")[2])
    assert flags == ["-e", "accel_interrupt=gpu01", "-e", "accel_erase=rack*:dpu0,gpu01:os"]


@pytest.mark.parametrize("written", ["https://images/a@2.iso", "https://images:8443/a@2.iso"])
def test_an_at_sign_in_a_path_is_no_credential(written):
    assert image_url(written) == written
