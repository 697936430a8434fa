import hashlib

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import ledger, settling
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, BOB, CARD, OTHER_CARD, option_rom


def test_a_new_device_is_dirty_and_its_firmware_is_on_record(host):
    host.add()
    assert [host.ask("enrolled")["changed"] for _ in range(2)] == [True, False]
    entry = host.entry()
    assert (entry.state, entry.steps, entry.provider) == ("dirty", ["bar"], "gpu01_0000:01:00.0")
    assert entry.baseline == {"rom_sha256": hashlib.sha256(option_rom()).hexdigest()}


def test_enrolling_again_does_not_take_a_new_baseline(host):
    card = host.add()
    host.ask("enrolled")
    before = host.entry()
    card.rom = option_rom(b"\2")
    host.ask("enrolled")
    assert host.entry() == before


def test_check_mode_writes_nothing(host):
    host.add()
    before = set(host.root.rglob("*"))
    assert host.ask("enrolled", check_mode=True)["diff"]["after"][CARD]["state"] == "dirty"
    assert set(host.root.rglob("*")) == before
    host.ask("enrolled")
    assert host.ask("held", check_mode=True)["changed"]
    assert not host.entry().held


@pytest.mark.parametrize(
    ("card", "steps", "message"),
    [
        ({"ids": "10de:1db4", "pci_class": "0302"}, [], "cards before Turing"),
        ({"ids": "1234:1111", "pci_class": "0380"}, [], "no known method"),
        ({"ids": "10de:2330", "pci_class": "0302"}, ["bar"], "registers or a window"),
        ({"ids": "144d:a80a", "pci_class": "0108"}, ["bar"], "registers or a window"),
        ({"resource": "0x1000 0x10ff 0x40200"}, ["bar"], "no memory BAR"),
        ({"reset": None}, [], "cannot be reset"),
        ({"group": 10}, [], "shares its IOMMU group"),
    ],
)
def test_a_device_that_cannot_be_made_safe_is_refused(host, card, steps, message):
    host.add(OTHER_CARD)
    host.add(**card)
    with pytest.raises(AccelError, match=message):
        host.ask("enrolled", OTHER_CARD, CARD, steps=steps)
    assert report(0) == []


def test_no_evidence_is_not_a_match_unless_the_inventory_says_so(host):
    host.add().rom = b"\xff" * 512
    with pytest.raises(AccelError, match="firmware: unchecked"):
        host.ask("enrolled")
    assert host.ask("enrolled", check_firmware=False)["changed"]


def test_check_mode_foresees_a_missing_rom(host):
    host.add(rom=None)
    with pytest.raises(AccelError, match="firmware: unchecked"):
        host.ask("enrolled", check_mode=True)


def test_settings_are_fixed_at_enrolment(host):
    host.add()
    host.ask("enrolled")
    with pytest.raises(AccelError, match="fixed at enrolment"):
        host.ask("enrolled", check_firmware=False)
    assert host.ask("rebaselined", check_firmware=False)["changed"]
    assert not host.entry().check_firmware


@pytest.mark.parametrize("running", [True, False])
def test_a_device_stays_with_the_guest_that_already_has_it(host, running):
    host.add()
    host.hold(ALICE) if running else host.define(ALICE, CARD)
    host.ask("enrolled")
    assert (host.entry().state, host.entry().tenant, host.entry().baseline) == ("assigned", ALICE, {})
    host.let_go()
    assert host.refusal(BOB)
    assert host.refusal(ALICE) is None


@pytest.mark.parametrize("state", ["scrubbed", "rebaselined"])
def test_an_operator_cannot_take_a_device_from_its_tenant(host, state):
    host.add()
    host.hold(ALICE)
    host.ask("enrolled")
    host.let_go()
    with pytest.raises(AccelError, match="a tenant has it"):
        host.ask(state)


def test_a_lost_ledger_needs_an_explicit_rebaseline(host):
    host.add()
    host.ask("enrolled")
    paths.LEDGER.unlink()
    assert report(1)[0]["state"] == "lost"
    with pytest.raises(AccelError, match="rebaselined"):
        host.ask("enrolled")
    assert [host.ask("rebaselined")["changed"] for _ in range(2)] == [True, False]


def test_an_enrolment_that_was_killed_halfway_is_finished(host):
    host.add()
    host.ask("enrolled")
    (paths.MANAGED / CARD).unlink()
    assert host.ask("enrolled")["changed"]
    assert paths.managed_addresses() == {CARD}


def test_waiting_fails_with_the_reason_when_a_device_does_not_open(host):
    host.add()
    host.ask("enrolled")
    with pytest.raises(AccelError, match=f"{CARD} is dirty and not open: newly enrolled"):
        settling.await_service([CARD], timeout=0)
    ledger.save(host.entry().becomes("quarantined", "it caught fire"))
    with pytest.raises(AccelError, match="quarantined and not open: it caught fire"):
        settling.await_service([CARD], timeout=60)
