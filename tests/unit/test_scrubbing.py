import hashlib
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.acme.accel.plugins.module_utils._agent import hook
from ansible_collections.acme.accel.plugins.module_utils._agent.firmware import rom_images
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import bar
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, BOB, CARD, SECRET, domain_xml, option_rom


@pytest.fixture
def card(host):
    card = host.add()
    host.ask("enrolled", owner="libvirt")
    return card


def test_a_certificate_says_what_was_done_and_how_that_is_known(host, card, monkeypatch):
    monkeypatch.setattr(bar, "WINDOW", 3 << 19)
    certificate = host.scrub()
    (step,) = certificate["steps"]
    assert (card.zeroed, card.resets) == (True, 1)
    assert (step["method"], step["verified"], step["bytes"]) == ("bar", "read back", 2 << 20)
    assert certificate["firmware"] == {"result": "matched", "evidence": host.entry().baseline}


def test_a_device_that_drops_writes_and_reads_as_zeros_does_not_pass(host, card):
    card.decodes = False
    with pytest.raises(AccelError, match="did not keep a pattern"):
        host.scrub()


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("stuck_at", -1, "BAR 2 did not keep"),
        ("alive", False, "left the bus"),
        ("rom", option_rom(b"\2"), "firmware has changed"),
        ("rom", b"", "none that can be read"),
        ("during_scrub", None, "Input/output error"),
    ],
    ids=["stuck bit", "dead", "other rom", "no rom", "reset fails"],
)
def test_a_failure_quarantines_until_an_operator_acts(host, card, fault, value, message):
    def fail():
        raise OSError(5, "Input/output error")

    good = getattr(card, fault)
    setattr(card, fault, fail if value is None else value)
    keeper = Keeper(CARD, None)
    keeper.look()
    setattr(card, fault, good)
    keeper.look()
    assert host.entry().state == "quarantined"
    assert message in host.entry().reason
    host.ask("scrubbed")
    keeper.look()
    assert host.entry().state == "clean"


def test_a_swapped_card_is_quarantined_untouched(host, card):
    keeper = Keeper(CARD, None)
    keeper.look()
    card.memory[:16] = SECRET
    host.set_serial(CARD, 99)
    keeper.look()
    assert (host.entry().state, card.memory[:16]) == ("quarantined", SECRET)


def test_a_step_has_a_time_limit(host, card, monkeypatch):
    monkeypatch.setattr(bar.Bar, "TIME_LIMIT", 0.01)
    monkeypatch.setattr(bar.Bar, "run", lambda *_: time.sleep(5))
    with pytest.raises(AccelError, match="did not end"):
        host.scrub()


def test_a_scrub_that_is_killed_is_tried_again_but_not_for_ever(host, card):
    def die():
        raise SystemExit

    card.during_scrub = die
    for _ in range(3):
        with pytest.raises(SystemExit):
            Keeper(CARD, None).look()
        assert (host.entry().state, bool(host.refusal(ALICE))) == ("scrubbing", True)
    card.during_scrub = lambda: None
    Keeper(CARD, None).look()
    assert (host.entry().state, host.entry().reason) == ("quarantined", "its scrub was cut short 3 times")


def test_a_hold_that_comes_in_mid_scrub_is_kept(host, card):
    card.during_scrub = lambda: host.ask("held")
    Keeper(CARD, None).look()
    assert (host.entry().state, host.entry().held, host.entry().offered) == ("clean", True, False)


def test_a_device_that_had_a_tenant_at_enrolment_needs_a_baseline_before_the_next(host):
    host.add()
    host.hold(ALICE)
    host.ask("enrolled", owner="libvirt")
    host.destroy(ALICE)
    Keeper(CARD, None).look()
    assert "no firmware baseline" in host.entry().reason
    host.ask("rebaselined", versions=[hashlib.sha256(option_rom()).hexdigest()])
    Keeper(CARD, None).look()
    assert host.entry().state == "clean"


def test_without_nova_memory_is_scrubbed_when_its_own_domain_stops(host, card):
    keeper = Keeper(CARD, None)
    keeper.look()
    assert host.refusal(ALICE) is None
    card.memory[:16] = SECRET
    host.define(ALICE, CARD, running=True)
    # QEMU has not opened the device yet, and another domain is refused.
    hook.handle("b", "release", domain_xml(BOB, CARD))
    keeper.look()
    assert not card.zeroed
    host.stop(ALICE)
    keeper.look()
    assert card.zeroed
    assert host.refusal(BOB) is None


def test_without_nova_a_start_waits_for_the_scrub(host, card, monkeypatch):
    monkeypatch.setattr(hook, "SCRUB_WAIT", 60)
    monkeypatch.setattr(time, "sleep", lambda seconds: Keeper(CARD, None).look())
    assert host.refusal(ALICE) is None
    assert card.zeroed


@given(st.integers(0, 3), st.binary(max_size=600))
def test_a_rom_is_hashed_without_its_padding(leading_images, padding):
    images = option_rom(last=False) * leading_images + option_rom()
    assert rom_images(images + padding) == images


@given(st.binary(max_size=100))
def test_a_rom_with_a_broken_header_is_hashed_whole(rest):
    assert rom_images(b"\x55\xaa" + rest) == b"\x55\xaa" + rest


def test_a_small_memory_that_repeats_across_its_bar_does_not_pass(host, card, monkeypatch):
    monkeypatch.setattr(bar, "WINDOW", bar.CHUNK)
    monkeypatch.setattr(card, "map", lambda region, start, length, real=card.map: real(region, 0, length))
    with pytest.raises(AccelError, match="did not keep a pattern"):
        host.scrub()


def test_a_device_that_reads_as_all_ones_is_quarantined_without_another_reset(host, card):
    card.alive = False
    for _ in range(2):
        Keeper(CARD, None).look()
    assert (host.entry().state, card.resets) == ("quarantined", 0)


def test_a_device_that_dies_in_its_reset_is_not_written_to(host, card):
    card.during_scrub = lambda: setattr(card, "alive", False)
    Keeper(CARD, None).look()
    assert ("left the bus after its reset" in host.entry().reason, card.zeroed) == (True, False)


def test_a_rom_whose_signature_reads_as_all_ones_does_not_match(host, card):
    card.rom = b"\xff" * 512
    with pytest.raises(AccelError, match="none that can be read"):
        host.scrub()


def test_a_hot_plug_that_ends_before_the_next_look_costs_a_scrub(host, card):
    keeper = Keeper(CARD, None)
    keeper.look()
    host.start_gate()
    host.hold(ALICE)
    host.glance()
    host.let_go()
    assert "has not been scrubbed" in host.refusal(BOB)
    Keeper(CARD, None).look()
    assert card.zeroed


def test_without_nova_a_release_that_the_hook_could_not_record_is_made_up_for(host, card):
    Keeper(CARD, None).look()
    host.start(ALICE)
    host.let_go()
    host.define(ALICE, CARD)
    Keeper(CARD, None).look()
    assert card.zeroed


def test_a_held_device_that_an_operator_works_on_is_not_reset_until_the_hold_ends(host, card):
    keeper = Keeper(CARD, None)
    keeper.look()
    host.ask("held")
    host.start_gate()
    (host.device() / "enable").write_text("1")
    host.glance()
    keeper.look()
    assert card.resets == 1
    host.ask("unheld")
    keeper.look()
    assert card.resets == 2
