"""No reinstall, lost ledger, move or rebaseline makes a tenant's firmware trusted."""

import hashlib
import shutil

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import departures, retirement, settling
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._agent.settings import scrub_settings
from ansible_collections.acme.accel.plugins.module_utils.cloud import baselines
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, BOB, CARD, OTHER_CARD, option_rom
from tests.support.rented import Rented

GOOD, IMPLANT = (hashlib.sha256(option_rom(filler)).hexdigest() for filler in (b"\1", b"\7"))


@pytest.fixture
def rented(host, monkeypatch):
    rented = Rented(host, monkeypatch)
    baselines.keep(rented.placement, rented.provider.uuid, host.entry().baseline)
    return rented


@pytest.fixture
def flashed(rented):
    rented.card.rom = option_rom(b"\7")
    return rented


def reinstall(host, state="enrolled", **request):
    host.stop_gate()
    host.guests.clear()
    for directory in (paths.LEDGER.parent, paths.MANAGED):
        shutil.rmtree(directory)
    host.reboot()
    host.ask(state, **request)
    host.start_gate()


class TestFirmwareVersion:
    def test_another_is_refused_at_enrolment(self, host):
        host.add()
        with pytest.raises(AccelError, match=f"it has rom_sha256 {GOOD}, not the expected 1.0"):
            host.ask("enrolled", allowed_versions=["1.0"])
        assert host.ask("enrolled", allowed_versions=["1.0", GOOD.upper()])["changed"]
        with pytest.raises(AccelError, match="not the expected"):
            host.ask("enrolled", allowed_versions=["1.0"])

    def test_it_is_checked_at_each_scrub(self, host):
        host.add()
        host.ask("enrolled", owner="libvirt")
        ledger_entry = host.entry()._replace(versions=["1.0"])
        with pytest.raises(AccelError, match="not the expected"):
            host.scrub(entry=ledger_entry)

    def test_a_rebaseline_cannot_accept_what_it_leaves_out(self, host):
        card = host.add()
        host.ask("enrolled", allowed_versions=[GOOD])
        card.rom = option_rom(b"\7")
        with pytest.raises(AccelError, match=f"not the expected {GOOD}"):
            host.ask("rebaselined", versions=[IMPLANT])

    @pytest.mark.parametrize(
        ("declared", "message"),
        [
            ({"firmware_version": 2.10}, "Put it in quotes"),
            ({"firmware_version": " "}, "is empty"),
            ({"firmware_version": "1", "firmware": "unchecked"}, "would have no effect"),
            *(({"grace": value}, "whole number of seconds") for value in ("5m", -1, True, 1.5, 10**9)),
        ],
    )
    def test_a_mistake_in_the_inventory_is_named(self, declared, message):
        with pytest.raises(AccelError, match=message):
            scrub_settings(declared)


class TestRebaseline:
    @pytest.mark.parametrize("when", ["quarantined", "retried", "not scrubbed yet"])
    def test_it_must_name_the_version_that_a_tenant_may_have_left(self, host, flashed, when):
        flashed.card.stuck_at = 5 if when == "not scrubbed yet" else None
        flashed.delete()
        if when == "retried":
            host.ask("scrubbed")
        with pytest.raises(AccelError, match=f"{IMPLANT}. Name the version that you accept"):
            host.ask("rebaselined")
        assert host.entry().baseline == {"rom_sha256": GOOD}

    def test_so_must_one_that_turns_the_check_on_again(self, host, flashed):
        flashed.delete()
        host.ask("rebaselined", check_firmware=False)
        flashed.look()
        with pytest.raises(AccelError, match="Name the version"):
            host.ask("rebaselined", check_firmware=True)

    def test_and_one_after_a_user_that_was_no_domain(self, host, rented):
        rented.delete()
        host.open_node("/dev/vfio/10", "qemu")
        rented.look()
        rented.card.rom, rented.card.stuck_at = option_rom(b"\7"), 5
        host.let_go()
        rented.wait(300)
        with pytest.raises(AccelError, match="Name the version"):
            host.ask("rebaselined")

    def test_its_certificate_has_the_quarantine_and_both_versions_and_the_next_does_not(self, host, flashed):
        flashed.delete()
        host.ask("rebaselined", versions=[IMPLANT])
        flashed.look()
        host.reboot()
        flashed.look()
        later, first, _ = (each["firmware"] for each in report(5)[0]["certificates"])
        assert (first["result"], first["previous_version"], first["version"]) == ("rebaselined", GOOD, IMPLANT)
        assert first["quarantine"].startswith("its firmware has changed")
        assert later == {"result": "matched", "evidence": {"rom_sha256": IMPLANT}}

    def test_firmware_that_is_restored_needs_none(self, host, flashed):
        flashed.delete()
        flashed.card.rom = option_rom()
        host.ask("scrubbed")
        assert (flashed.stands()[0], flashed.provider.is_schedulable) == ("clean", True)
        assert not host.ask("rebaselined")["changed"]


class TestANewLedger:
    @pytest.mark.parametrize("state", ["enrolled", "rebaselined"])
    @pytest.mark.parametrize("was_noticed", [True, False])
    def test_it_does_not_forget_the_baseline(self, host, flashed, state, was_noticed):
        if was_noticed:
            flashed.delete()
        flashed.provider.consumer = None
        reinstall(host, state)
        for _ in range(2):
            assert (flashed.stands()[0], bool(host.refusal(BOB))) == ("quarantined", True)
            host.ask("scrubbed")
        host.ask("rebaselined", versions=[IMPLANT])
        assert (flashed.stands()[0], flashed.provider.is_schedulable) == ("clean", True)
        assert report(1)[0]["certificates"][0]["firmware"]["quarantine"]

    def test_it_does_not_forget_a_quarantine_for_another_cause(self, host, rented):
        rented.card.stuck_at = 5
        rented.delete()
        rented.card.stuck_at = None
        reinstall(host)
        assert rented.stands()[0] == "quarantined"
        host.ask("scrubbed")
        assert (rented.stands()[0], rented.provider.is_schedulable) == ("clean", True)

    def test_a_sound_card_opens_with_no_word(self, host, rented):
        rented.delete()
        reinstall(host, was_used=True)
        assert rented.stands()[0] == "clean"

    @pytest.mark.parametrize("word", [("enrolled", [GOOD]), ("rebaselined", None)], ids=["version", "rebaseline"])
    def test_with_nothing_off_the_host_a_used_one_needs_a_version_or_the_operators_word(self, host, word):
        host.add()
        host.ask("enrolled", owner="libvirt", was_used=True)
        Keeper(CARD, None).look()
        with pytest.raises(AccelError, match="Declare its `firmware_version`"):
            settling.await_service([CARD], timeout=60)
        host.ask("scrubbed")
        Keeper(CARD, None).look()
        assert host.refusal(BOB)
        host.ask(word[0], allowed_versions=word[1])
        Keeper(CARD, None).look()
        assert host.refusal(BOB) is None


class TestACardThatLeaves:
    @pytest.fixture
    def pulled(self, host):
        host.add()
        host.set_serial(CARD, 42)
        host.ask("enrolled", owner="libvirt")
        Keeper(CARD, None).look()
        host.start(ALICE)
        host.destroy(ALICE)
        return host.entry().identity

    def test_it_stays_on_record_through_a_decommission_until_it_is_cleared(self, host, pulled):
        assert departures.known() == []
        shutil.rmtree(host.device())
        assert [(each["serial"], each["tenant"]) for each in departures.known()] == [(pulled, ALICE)]
        retirement.forget([CARD], check_mode=False)
        assert [(each["serial"], each["tenant"]) for each in departures.known()] == [(pulled, ALICE)]
        assert (host.ask("cleared")["changed"], departures.known()) == (True, [])

    def test_and_through_another_card_in_its_slot_and_keeps_its_baseline(self, host, pulled):
        host.set_serial(CARD, 43)
        host.ask("rebaselined")
        assert [each["serial"] for each in departures.known()] == [pulled]
        host.add(OTHER_CARD).rom = option_rom(b"\7")
        host.set_serial(OTHER_CARD, 42)
        with pytest.raises(AccelError, match=f"it has moved from {CARD}"):
            host.ask("enrolled", OTHER_CARD)
