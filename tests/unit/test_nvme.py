import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods.nvme import Nvme
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.devices import nvme as commands
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import BLOCK, CRYPTO, OVERWRITE, SECTOR, SECTORS, fit
from tests.support.host import ALICE, BOB, CARD, OTHER_CARD

ERASES = {
    "sanitize crypto erase": {"sanitize": CRYPTO | BLOCK | OVERWRITE, "formats": True},
    "sanitize block erase": {"sanitize": BLOCK | OVERWRITE, "formats": True, "format_by_key": True},
    "sanitize overwrite": {"sanitize": OVERWRITE, "formats": True},
    "format crypto erase": {"formats": True, "format_by_key": True},
    "format user data erase": {"formats": True},
    "write zeroes": {},
}


@pytest.fixture
def enrolled(host, monkeypatch):
    def enrol(may_erase=True, **abilities):
        drive = fit(host, monkeypatch, **abilities)
        host.ask("enrolled", owner="libvirt", may_erase=may_erase)
        return drive

    return enrol


def after_a_look(host):
    Keeper(CARD, None).look()
    return host.entry()


@pytest.mark.parametrize("erase", ERASES)
def test_the_strongest_erase_on_offer_is_used(host, enrolled, monkeypatch, erase):
    monkeypatch.setattr(commands, "MOST_BLOCKS", 100)
    drive = enrolled(**ERASES[erase])
    assert drive.holds_secret
    (step,) = host.scrub()["steps"]
    assert (step["erase"], step["verified"], step["bytes"]) == (erase, "read back in samples", SECTORS * SECTOR)
    assert not drive.holds_secret


def detach(drive):
    drive.spaces[2].attached = False


def delete_one(drive):
    del drive.spaces[2]


def delete_all(drive):
    drive.spaces.clear()


def carve_up(drive):
    drive.spaces.clear()
    for attached in (True, False, True, False):
        drive.create(SECTORS // 4, block_format=1, attached=attached)


def reformat(drive):
    drive.spaces[1].block_format = 1


@pytest.mark.parametrize("erase", ["sanitize block erase", "format user data erase"])
@pytest.mark.parametrize("sizes", [(512, 512), (256, 512)], ids=["full", "with spare"])
@pytest.mark.parametrize("tenant", [detach, delete_one, delete_all, carve_up, reformat])
def test_whatever_a_tenant_made_of_the_namespaces_all_is_erased_and_put_back(host, enrolled, erase, sizes, tenant):
    drive = enrolled(sizes=sizes, **ERASES[erase])
    layout = drive.layout
    tenant(drive)
    host.scrub()
    assert (drive.holds_secret, drive.layout) == (False, layout)


def test_a_drive_that_formats_all_at_once_and_manages_nothing(host, enrolled):
    drive = enrolled(formats=True, manages=False, sizes=(512, 512))
    drive.fna = 1
    reformat(drive)
    host.scrub()
    assert (drive.holds_secret, drive.layout) == (False, [(512, 0, True)] * 2)


def test_space_that_no_namespace_can_reach_fails_the_scrub(host, enrolled):
    enrolled().unusable = 8
    with pytest.raises(AccelError, match="are in no namespace"):
        host.scrub()


def test_an_erase_is_never_replaced_by_a_weaker_one(host, enrolled):
    drive = enrolled(**ERASES["sanitize crypto erase"])
    drive.sanicap = BLOCK
    with pytest.raises(AccelError, match="no longer offers sanitize crypto erase"):
        host.scrub()


@pytest.mark.parametrize(
    ("erase", "ignored", "message"),
    [
        ("format user data erase", "format", "was not erased"),
        ("write zeroes", "zeroes", "was not erased"),
        ("write zeroes", "write", "did not keep a pattern"),
    ],
)
def test_a_command_that_succeeds_and_does_nothing_is_noticed(host, enrolled, erase, ignored, message):
    enrolled(**ERASES[erase]).ignores = {ignored}
    with pytest.raises(AccelError, match=message):
        host.scrub()


def test_a_write_protected_drive_fails(host, enrolled):
    enrolled().write_protected = True
    with pytest.raises(AccelError, match="refused to write, with NVMe status 0x20"):
        host.scrub()


class TestSanitize:
    @pytest.fixture
    def drive(self, enrolled):
        return enrolled(**ERASES["sanitize block erase"])

    def test_one_that_is_running_is_joined(self, host, drive):
        drive.start_sanitize(2)
        (step,) = host.scrub()["steps"]
        assert (drive.holds_secret, "sanitize" in drive.seen, step["verified"]) == (
            False,
            False,
            "the device's own word",
        )

    def test_a_running_one_of_another_kind_is_awaited_and_does_not_count(self, host, drive):
        drive.start_sanitize(3)
        host.scrub()
        assert (drive.seen.count("sanitize"), drive.sanitize_command & 7) == (1, 2)

    def test_an_old_success_is_not_joined(self, host, drive):
        host.scrub()
        drive.fill()
        host.scrub()
        assert not drive.holds_secret

    def test_an_old_success_does_not_pass_for_a_command_that_did_nothing(self, host, drive):
        host.scrub()
        drive.fill()
        drive.ignores = {"sanitize"}
        with pytest.raises(AccelError, match="was not erased"):
            host.scrub()

    def test_a_log_that_is_slow_to_show_ours_is_waited_for(self, host, drive):
        drive.log_lag = 3
        host.scrub()
        assert not drive.holds_secret

    def test_a_log_of_all_zeros_is_not_a_success(self, host, drive):
        drive.empty_log, drive.sanitize_polls = True, 0
        with pytest.raises(AccelError, match="no sanitize block erase that succeeded, but status 0"):
            host.scrub()

    def test_a_failure_quarantines_and_a_retry_gets_the_drive_out_of_it(self, host, drive):
        drive.failures = 1
        assert "but status 3" in after_a_look(host).reason
        host.ask("scrubbed")
        assert (after_a_look(host).state, drive.holds_secret) == ("clean", False)

    def test_one_that_sticks_shows_its_progress_and_is_quarantined_in_time(self, host, drive, monkeypatch):
        seen, read_log = [], commands.Drive.sanitize_log
        monkeypatch.setattr(commands.Drive, "sanitize_log", lambda self: seen.append(report(0)) or read_log(self))
        monkeypatch.setattr(Nvme, "TIME_LIMIT", 0.5)
        drive.sanitize_polls = -1
        entry = after_a_look(host)
        assert (entry.state, entry.reason[:24]) == ("quarantined", "`nvme` did not end in 0.")
        assert (seen[-1][0]["progress"]["step"], seen[-1][0]["progress"]["percent"]) == ("nvme", 0)


@pytest.mark.parametrize(
    "change",
    [{"slots": {1: "1.1"}}, {"slots": {1: "1.0", 2: "evil"}}, {"staged": 1}],
    ids=["running", "other slot", "staged"],
)
def test_changed_firmware_quarantines(host, enrolled, change):
    vars(enrolled()).update(change)
    assert "its firmware has changed: nvme_" in after_a_look(host).reason


def test_a_drives_own_text_stays_text(host, monkeypatch):
    fit(host, monkeypatch).slots = {1: "\n\x1b[2J"}
    host.ask("enrolled")
    assert host.entry().baseline["nvme_firmware"] == r"\n\x1b[2J"


def test_a_drive_that_offers_no_erase_is_refused(enrolled):
    with pytest.raises(AccelError, match="offers none of"):
        enrolled(zeroes=False)


def test_a_drive_that_another_controller_reaches_is_not_erased_but_its_own_functions_do_not_count(host, enrolled):
    drive = enrolled()
    drive.controllers = [7, 8]
    with pytest.raises(AccelError, match="another controller"):
        host.scrub()
    assert drive.holds_secret
    drive.controllers, drive.secondaries = [7], [8, 9]
    host.scrub()
    assert not drive.holds_secret


class TestWhoseDataItIs:
    def test_the_first_scrub_waits_for_consent(self, host, enrolled):
        drive = enrolled(may_erase=False)
        assert "accel_erase" in after_a_look(host).waiting
        host.ask("scrubbed")
        host.ask("rebaselined")
        assert (after_a_look(host).state, drive.holds_secret) == ("dirty", True)
        assert [host.ask("enrolled", may_erase=True)["changed"] for _ in range(2)] == [True, False]
        assert (after_a_look(host).state, drive.holds_secret) == ("clean", False)

    def test_another_drive_in_the_slot_is_not_erased_without_new_consent(self, host, enrolled):
        drive = enrolled()
        drive.serial = "S2"
        assert "was not erased" in after_a_look(host).reason
        host.ask("rebaselined")
        assert (after_a_look(host).state, drive.holds_secret) == ("dirty", True)
        host.ask("scrubbed", may_erase=True)
        assert after_a_look(host).state == "clean"

    def test_a_lost_ledger_loses_the_consent_too(self, host, enrolled):
        drive = enrolled()
        paths.LEDGER.unlink()
        host.ask("rebaselined", owner="libvirt")
        assert (after_a_look(host).state, drive.holds_secret) == ("dirty", True)

    def test_a_stopped_domain_keeps_its_drive_at_enrolment(self, host, enrolled):
        host.define(ALICE, CARD)
        drive = enrolled()
        assert (after_a_look(host).tenant, drive.seen) == (ALICE, [])
        host.guests.clear()
        host.ask("scrubbed", may_erase=True)
        assert "has no baseline" in after_a_look(host).reason

    @pytest.fixture
    def stopped(self, host, enrolled):
        drive = enrolled()
        after_a_look(host)
        host.start(ALICE)
        drive.fill()
        host.stop(ALICE)
        return drive

    def test_without_nova_it_outlasts_a_stop_a_reboot_and_its_domain(self, host, stopped):
        host.reboot()
        host.guests.clear()
        assert (after_a_look(host).state, stopped.holds_secret) == ("assigned", True)
        assert (bool(host.refusal(BOB)), host.refusal(ALICE)) == (True, None)

    def test_without_nova_only_the_operators_word_on_that_drive_ends_the_tenancy(self, host, stopped):
        with pytest.raises(AccelError, match=f"domain {ALICE} is still there"):
            host.ask("scrubbed", may_erase=True)
        host.guests.clear()
        with pytest.raises(AccelError, match=f"holds the data of {ALICE}"):
            host.ask("scrubbed")
        assert host.ask("scrubbed", may_erase=True, skip_tenants=True)["with_tenants"] == [CARD]
        host.ask("enrolled", may_erase=True)
        assert (after_a_look(host).state, stopped.holds_secret) == ("assigned", True)
        host.ask("scrubbed", may_erase=True)
        assert (after_a_look(host).state, stopped.holds_secret) == ("clean", False)

    def test_without_nova_what_a_brief_hot_plug_wrote_waits_for_that_word_too(self, host, enrolled):
        drive, keeper = enrolled(), Keeper(CARD, None)
        keeper.look()
        host.start_gate()
        host.hold(ALICE)
        host.glance()
        drive.fill()
        host.let_go()
        assert (after_a_look(host).state, drive.holds_secret, bool(host.refusal(BOB))) == ("assigned", True, True)

    def test_a_tenants_drive_that_has_moved_is_not_enrolled_anew(self, host, stopped, monkeypatch):
        fit(host, monkeypatch, OTHER_CARD)
        with pytest.raises(AccelError, match=f"moved from {CARD}, with a tenant's data"):
            host.ask("enrolled", OTHER_CARD, owner="libvirt", may_erase=True)
