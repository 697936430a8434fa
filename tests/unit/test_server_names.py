"""Consent means what it looks like."""

import shlex

import pytest
from ansible.plugins.inventory import expand_hostname_range

from ansible_collections.acme.accel.plugins.module_utils import consent
from ansible_collections.acme.accel.plugins.module_utils._core.server_names import ServerNames
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.plugin_utils.checks.naming import check_names, refuse_cut_list

SERVERS = ("gpu1", "gpu01", "gpu02", "gpu10", "gpu11", "rack7-a.example.org")
TARGETS = {**dict.fromkeys(SERVERS, frozenset(["os"])), "gpu02": frozenset(["os", "dpu0", "drives"])}


@pytest.mark.parametrize(
    "written",
    ["gpu[10:12]", "gpu[01:10]", "gpu[8:11]", "gpu[:3]", "g[001:100:7]", "r[a:c]-[1:2].lan", "[y:B:2]", "g[3:3]"],
)
def test_a_range_expands_as_in_an_inventory_file(written):
    (entry,) = ServerNames.parse(written, "it").entries
    assert entry.names == set(expand_hostname_range(written))


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ("gpu[10:12]:os", "gpu10 gpu11"),
        ("gpu*:os,!gpu01:os", "gpu1 gpu02 gpu10 gpu11"),
        ("!gpu0*, gpu*:os", "gpu1 gpu10 gpu11"),
        ("gpu01:os,gpu02:os,!gpu01:os", "gpu02"),
        ("*:os\n!gpu[01:11]", "gpu1 rack7-a.example.org"),
        ("rack[6:7]-*:os,gpu*:dpu0,!gpu02:dpu0", "rack7-a.example.org"),
    ],
)
def test_who_is_named(written, named):
    allowed = [consent.Consent.from_options({"server": each, "erase": written}, "os") for each in SERVERS]
    assert [each.server for each in allowed if each.allows("erase")] == named.split()


def test_a_server_may_be_named_by_its_address():
    assert consent.names("fd00::1, 10.0.0.[1:3]", "fd00::1", "it")
    assert consent.read("erase", "fd00::1:os").has("fd00::1", "os")


@pytest.mark.parametrize(
    ("kind", "written", "cause"),
    [
        ("interrupt", "!gpu01", "only subtracts"),
        ("erase", "!gpu01:os,!gpu02", "only subtracts"),
        ("erase", "gpu*:os,!gpu01:dpu0", "only subtracts"),
        ("interrupt", "gpu*,!gpu0*,gpu01", "named again"),
        *(
            ("interrupt", each, "could mean")
            for each in ("gpu[12]", "gpu[10-12]", "gpu[!1]", "g[1:]", "g[1:c]", "g[1:5:0]")
        ),
        ("interrupt", "gpu[1:010]", "leading zeros"),
        ("interrupt", "gpu[01:100]", "leading zeros"),
        ("interrupt", "gpu[12:10]", "ends before"),
        ("interrupt", "g[0:999999999]", "more than"),
        ("interrupt", "gpu*:!gpu01", "only servers"),
        ("interrupt", "gpu01:gpu02", "only servers"),
        *(
            ("interrupt", each, "not a name")
            for each in ("~gpu.*", "g*,&r", "g*;!g1", "g*, ! g1", "g*,!!g1", "g[1,2]", "g{1..3}")
        ),
        ("erase", "gpu*:!gpu01:os", "not a name"),
        ("erase", "gpu[01:02]", "must name its target"),
        ("erase", "gpu01:dpu[0:1]", "must name its target"),
        ("erase", "gpu*:os,gpu01:!os", "must name its target"),
    ],
)
def test_a_form_with_two_readings_is_refused(kind, written, cause):
    with pytest.raises(AccelError, match=f"^accel_{kind}: '.*{cause}"):
        consent.parse(kind, written)


def test_the_flag_for_a_subtracted_server_works_and_lets_no_other_in():
    given = consent.Consent.from_options({"server": "gpu01", "erase": "gpu*:os,gpu*:dpu0,!gpu0*:os"}, "os")
    with pytest.raises(AccelError) as error:
        given.require(["erase"], "no", "If so")
    assert shlex.split(str(error.value))[-1] == "accel_erase=gpu01:dpu0,gpu01:os"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("GPU02:os", "names no server in the inventory. Did you mean gpu02"),
        ("gpu01:os,gpu2:os", "'gpu2:os': it names no server in the inventory. Did you mean gpu02"),
        ("rack7-a:os", "Did you mean rack7-a.example.org"),
        ("all:os", "Groups are not expanded"),
        ("gpu*:os,!gpu03", "'!gpu03': it names no server"),
        ("gpu*:os,!gpu[2:10]", "it does not name gpu02"),
        ("gpu0*:os,!gpu*", "subtracts every server"),
        ("gpu01:OS", "has a card OS. The targets there are: os"),
        ("gpu*:dpu7", "has a card dpu7. The targets there are: dpu0, drives, os"),
        ("gpu01:drives", "has drives"),
    ],
)
def test_consent_that_names_nothing(written, cause):
    with pytest.raises(AccelError, match=cause):
        check_names(consent.read("erase", written), TARGETS, ["all"])


@pytest.mark.parametrize("written", ["gpu[01:20]:os", "gpu*:dpu0,gpu*:drives", "*:os,!gpu[02:10]"])
def test_consent_need_not_fit_every_server_of_a_range_or_a_glob(written):
    assert check_names(consent.read("erase", written), TARGETS, ["all"]) is None


@pytest.mark.parametrize(
    "given", [["accel_interrupt=gpu*, !gpu01"], ["a=b c", "accel_erase=g:os h:os"], ["!gpu01"], []]
)
def test_a_list_that_was_cut_at_a_space(given):
    with pytest.raises(AccelError, match="at a space"):
        refuse_cut_list(["_raw_params"], given)


def test_someone_elses_value_with_a_space_is_not_ours_to_refuse():
    assert refuse_cut_list(["_raw_params"], ["reason=new rack", "accel_interrupt=gpu01"]) is None
