import shutil

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import ledger, retirement, settling
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils.consent import Consent
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import fit
from tests.support.host import ALICE, BOB, CARD, SECRET


def look():
    Keeper(CARD, None).look()


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(settling, "wait_for", lambda is_over, timeout: look() or is_over())


@pytest.fixture
def card(host, service):
    card = host.add()
    host.ask("enrolled", owner="libvirt")
    look()
    return card


def withdraw(erase=(), timeout=1):
    consent = Consent.from_options({"server": "gpu01", "erase": list(erase)}, "drives")
    return retirement.withdraw([CARD], consent, "root", timeout, check_mode=False)


def forget():
    return retirement.forget([CARD], check_mode=False)


def test_a_device_leaves_scrubbed_with_its_records_and_can_be_enrolled_again(host, card):
    host.start(ALICE)
    host.destroy(ALICE)
    assert [withdraw()["changed"] for _ in range(2)] == [True, False]
    assert (card.zeroed, "is held" in host.refusal(BOB)) == (True, True)
    assert [forget()["changed"] for _ in range(2)] == [True, False]
    (record,) = report(5, with_retired=True)
    assert (record["state"], len(record["certificates"]), report(5), host.refusal(BOB)) == (
        "decommissioned",
        2,
        [],
        None,
    )
    host.ask("enrolled", owner="libvirt")
    assert [each["state"] for each in report(5, with_retired=True)] == ["dirty"]


def test_even_a_stopped_guest_keeps_it_but_no_new_one_gets_it(host, card):
    host.define(ALICE, CARD)
    for attempt in (withdraw, forget):
        with pytest.raises(AccelError, match=f"is in guest {ALICE}"):
            attempt()
    assert (host.entry().held, paths.managed_addresses()) == (True, {CARD})


def test_only_a_held_and_clean_device_is_let_go(host, card):
    with pytest.raises(AccelError, match="not both held and clean"):
        forget()
    withdraw()
    host.reboot()
    with pytest.raises(AccelError, match="not both held and clean"):
        forget()


def test_one_that_was_opened_during_its_hold_is_scrubbed_again(host, card):
    host.ask("held")
    card.memory[:16] = SECRET
    paths.leave_mark(CARD, "opened")
    withdraw()
    assert card.zeroed


def test_one_whose_last_scrub_fails_stays_guarded(host, card):
    host.start(ALICE)
    host.destroy(ALICE)
    card.stuck_at = 5
    with pytest.raises(AccelError, match="is quarantined and not scrubbed"):
        withdraw()


def test_a_drive_is_erased_only_with_consent(host, service, monkeypatch):
    drive = fit(host, monkeypatch, formats=True)
    drive.media[5] = SECRET.ljust(len(drive.media[5]))
    host.ask("enrolled", owner="libvirt")
    with pytest.raises(AccelError, match="accel_erase=gpu01:drives"):
        withdraw()
    assert drive.media[5].startswith(SECRET)
    withdraw(erase=["gpu01:drives"])
    assert not drive.media[5].startswith(SECRET)


def test_a_card_that_has_left_the_host_is_forgotten_with_a_warning(host, card):
    shutil.rmtree(host.device())
    withdraw()
    assert (forget()["warnings"], paths.managed_addresses()) == (
        [f"{CARD} has left the host, so it was not scrubbed"],
        set(),
    )


def test_a_lost_ledger_lets_nothing_go(host, card):
    paths.LEDGER.unlink()
    with pytest.raises(AccelError, match="the ledger has lost"):
        forget()


def test_a_run_that_was_killed_between_the_marker_and_the_ledger_is_finished(host, card):
    withdraw()
    (paths.MANAGED / CARD).unlink()
    withdraw()
    assert (forget()["changed"], ledger.read_entries()) == (True, {})


def test_a_device_that_was_never_enrolled_is_named_as_not_scrubbed(host):
    host.add()
    assert forget()["warnings"] == [f"{CARD} was never enrolled, so it was not scrubbed"]
