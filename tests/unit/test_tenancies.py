"""When a tenancy begins and ends."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import metrics, scrubbing
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import SECTOR, fit
from tests.support.host import ALICE, BOB, CARD, SECRET
from tests.support.ledger_world import AUDIO, Clock
from tests.support.rented import Rented

KEPT, SCRUBBED = ("assigned", ALICE, True), ("clean", None, False)


@pytest.fixture
def rent(host, monkeypatch):
    return lambda **options: Rented(host, monkeypatch, **options)


@pytest.mark.parametrize(
    ("is_drive", "grace", "waits"), [(True, None, 300), (True, 40, 40), (False, 40, 40), (True, 0, 0), (False, None, 0)]
)
def test_a_device_is_scrubbed_when_its_grace_has_passed(rent, is_drive, grace, waits):
    rented = rent(is_drive=is_drive, grace=grace)
    rented.delete()
    if waits:
        rented.wait(waits - 20)
        assert (rented.stands(), "It is scrubbed in" in report(0)[0]["advice"][0]) == (KEPT, True)
        rented.wait(20)
    assert (rented.stands(), rented.provider.is_schedulable) == (SCRUBBED, True)


def test_a_return_within_the_grace_keeps_the_data_and_so_does_a_restart_of_the_host(host, rent):
    rented = rent(is_drive=True)
    rented.delete()
    rented.wait(200)
    host.reboot()
    rented.wait(200)
    assert (rented.stands(), bool(host.refusal(BOB))) == (KEPT, True)
    host.start(ALICE)
    rented.wait(3600)
    assert rented.stands() == KEPT


@pytest.mark.parametrize("is_defined_first", [False, True])
def test_a_tenant_that_returns_before_a_scrub_could_begin_keeps_its_data(host, rent, monkeypatch, is_defined_first):
    def wait(*_):
        raise AccelError("its program is missing", "Install it.")

    rented = rent(is_drive=True, grace=0)
    monkeypatch.setattr(scrubbing, "require_ready", wait)
    rented.delete()
    assert (host.entry().state, bool(host.refusal(BOB))) == ("dirty", True)
    if is_defined_first:
        host.define(ALICE, CARD)
        assert rented.stands() == KEPT
    host.start(ALICE)
    assert rented.stands() == KEPT


def test_a_build_that_has_claimed_a_clean_device_gets_it_after_a_restart(host, rent):
    rented = rent()
    rented.delete()
    rented.provider.allocate(BOB)
    host.reboot()
    rented.look()
    assert host.refusal(BOB) is None


def test_without_nova_memory_can_have_a_grace_too(host, monkeypatch):
    card, clock = host.add(), Clock(monkeypatch)
    host.ask("enrolled", owner="libvirt", grace=60)
    Keeper(CARD, None).look()
    for _ in range(2):
        host.start(ALICE)
        host.stop(ALICE)
        Keeper(CARD, None).look()
        assert card.memory[:16] == SECRET
    clock.skip(60)
    Keeper(CARD, None).look()
    assert card.zeroed


class TestWhenPlacementForgets:
    def forgotten(self, rented):
        rented.provider.consumer = None
        rented.look()
        assert f'accel_scrub_forgotten{{address="{CARD}"}} 1' in metrics.render()
        rented.host.destroy(ALICE)
        return rented

    def test_a_drive_waits_for_the_operators_word(self, host, rent):
        rented = self.forgotten(rent(is_drive=True))
        rented.wait(86400)
        assert (rented.stands(), f"retry {CARD} --erase" in report(0)[0]["advice"][0]) == (KEPT, True)
        with pytest.raises(AccelError, match=f"holds the data of {ALICE}"):
            host.ask("scrubbed")
        host.ask("scrubbed", may_erase=True)
        assert rented.stands() == SCRUBBED

    def test_so_does_a_stopped_tenants_and_anothers_allocation_does_not_end_that(self, host, rent):
        rented = rent(is_drive=True)
        host.stop(ALICE)
        rented.provider.consumer = None
        rented.look()
        host.undefine(ALICE)
        rented.provider.allocate(BOB)
        rented.look()
        rented.provider.consumer = None
        rented.wait(86400)
        assert rented.stands() == KEPT

    def test_memory_outlasts_a_hard_reboot(self, rent):
        rented = self.forgotten(rent())
        rented.wait(200)
        assert rented.stands() == KEPT
        rented.wait(100)
        assert rented.stands() == SCRUBBED

    def test_an_allocation_that_is_restored_ends_the_finding(self, host, rent):
        rented = self.forgotten(rent(is_drive=True, grace=0))
        rented.provider.allocate(ALICE)
        rented.look()
        rented.provider.consumer = None
        assert rented.stands() == SCRUBBED

    def test_a_deletion_between_two_readings_is_not_taken_for_that(self, host, rent, monkeypatch):
        def deleted_just_now(summary, real):
            if ALICE in host.guests:
                host.let_go()
                host.undefine(ALICE)
                rented.provider.consumer = None
            return real(summary)

        rented = rent(is_drive=True, grace=0)
        monkeypatch.setattr(
            rented.placement, "read", lambda each, real=rented.placement.read: deleted_just_now(each, real)
        )
        assert rented.stands() == SCRUBBED


class TestADefinedDomain:
    @pytest.fixture
    def drive(self, host, monkeypatch):
        drive = fit(host, monkeypatch, formats=True)
        host.ask("enrolled", owner="libvirt", may_erase=True)
        Keeper(CARD, None).look()
        drive.media[500] = SECRET.ljust(SECTOR)
        return drive

    def test_it_is_the_tenant_although_no_hook_saw_it(self, host, drive):
        host.define(ALICE, CARD)
        host.reboot()
        Keeper(CARD, None).look()
        assert (drive.media[500][:16], bool(host.refusal(BOB)), host.refusal(ALICE)) == (SECRET, True, None)

    def test_it_is_the_tenant_of_a_clean_device_but_not_of_one_that_is_held(self, host, drive):
        host.ask("held")
        host.define(ALICE, CARD)
        for _ in range(2):
            Keeper(CARD, None).look()
            assert host.refusal(ALICE)
            host.reboot()
        host.ask("unheld")
        Keeper(CARD, None).look()
        assert (bool(host.refusal(BOB)), host.refusal(ALICE)) == (True, None)

    def test_it_need_not_have_started(self, host, drive):
        host.define(ALICE, CARD)
        Keeper(CARD, None).look()
        assert (bool(host.refusal(BOB)), host.refusal(ALICE)) == (True, None)

    def test_of_two_neither_gets_it_and_nothing_is_erased(self, host, drive):
        host.define(ALICE, CARD)
        host.define(BOB, CARD)
        host.reboot()
        Keeper(CARD, None).look()
        assert (drive.media[500][:16], bool(host.refusal(BOB)), bool(host.refusal(ALICE))) == (SECRET, True, True)

    def test_it_does_not_get_what_another_has_touched(self, host, drive):
        host.start(ALICE)
        host.destroy(ALICE)
        host.ask("scrubbed", may_erase=True)
        host.define(BOB, CARD)
        Keeper(CARD, None).look()
        assert (f"domain {BOB} is defined with it" in host.entry().waiting, bool(host.refusal(BOB))) == (True, True)


def test_a_clean_device_on_a_host_driver_is_not_handed_over_or_shown_as_open(host, rent):
    rent().delete()
    host.set_driver(CARD, "nvidia")
    assert ("is dirty" in host.refusal(BOB), report(0)[0]["open"]) == (True, False)


class TestOneCard:
    @pytest.mark.parametrize("group", [10, 77], ids=["in its group", "in another"])
    def test_a_function_that_is_not_enrolled_goes_only_with_the_card(self, host, rent, group):
        rent()
        host.add(AUDIO, group=group)
        host.stop(ALICE)
        assert (bool(host.refusal(BOB, AUDIO)), host.refusal(ALICE, CARD, AUDIO)) == (True, None)

    def test_two_enrolled_functions_go_to_one_tenant_and_are_scrubbed_together(self, host, rent):
        rented = rent(also=[AUDIO])
        other, provider = host.cards[AUDIO], rented.placement.of[AUDIO]
        rented.wait(3600)
        assert (bool(host.refusal(BOB, AUDIO)), provider.is_schedulable, other.resets) == (True, False, 1)
        rented.delete()
        assert (rented.stands(), other.resets, provider.is_schedulable) == (SCRUBBED, 2, True)

    def test_a_hot_plug_of_one_takes_the_other_along(self, host, rent):
        rented = rent(also=[AUDIO])
        rented.delete()
        host.define(BOB, running=True)
        host.hold(BOB)
        rented.look()
        assert (host.entry(AUDIO).tenant, host.is_locked(AUDIO)) == (BOB, False)

    def test_a_hold_on_one_keeps_the_other_from_being_reset(self, host, rent):
        rented = rent(also=[AUDIO])
        rented.delete()
        host.ask("held")
        rented.look()
        assert (host.cards[AUDIO].resets, rented.placement.of[AUDIO].is_schedulable) == (2, False)

    def test_none_opens_while_another_is_quarantined(self, host, rent):
        rented = rent(also=[AUDIO])
        rented.card.rom = b""
        rented.delete()
        assert (host.entry(AUDIO).state, rented.placement.of[AUDIO].is_schedulable) == ("clean", False)
        assert f"{CARD} is quarantined" in host.refusal(BOB, AUDIO)

    def test_two_tenants_that_share_a_card_already_keep_their_parts(self, host):
        for address, tenant in ((CARD, ALICE), (AUDIO, BOB)):
            host.add(address)
            host.define(tenant, address)
        host.ask("enrolled", CARD, AUDIO)
        assert (host.refusal(ALICE, CARD), host.refusal(BOB, AUDIO)) == (None, None)
        assert host.refusal(BOB, CARD, AUDIO)
