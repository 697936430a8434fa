import hashlib

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent.host import mark_managed
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.modules.fpga_image import execute
from tests.support.fpgas import OTHER_SHELL, SCRUB_ID, SCRUB_LOGIC, TENANT_ID, Alveo, Bench, Pac
from tests.support.host import CARD, OTHER_CARD


@pytest.fixture
def bench(host, monkeypatch):
    return Bench(host, monkeypatch)


@pytest.fixture(params=[Pac, Alveo])
def cards(request, bench):
    cards = [request.param(bench, address, on_host=True) for address in (CARD, OTHER_CARD)]
    for card in cards:
        card.show_id()
    return cards


def load(*cards, check_mode=False):
    return execute({"devices": [card.address for card in cards], "image": str(cards[0].image)}, check_mode)


def test_it_loads_only_the_cards_that_report_another_id(cards):
    assert load(cards[0])["changed"]
    assert [load(*cards)["changed"] for _ in range(2)] == [True, False]
    assert [(card.logic, card.loads) for card in cards] == [(SCRUB_LOGIC, 1)] * 2


def test_check_mode_shows_the_change_and_runs_nothing(host, cards):
    assert load(cards[0], check_mode=True) == {
        "changed": True,
        "id": str(SCRUB_ID),
        "sha256": hashlib.sha256(cards[0].image.read_bytes()).hexdigest(),
        "diff": {"before": {CARD: str(TENANT_ID)}, "after": {CARD: str(SCRUB_ID)}},
    }
    assert host.ran == []


REFUSALS = {
    "it is on VFIO": lambda host, card: host.set_driver(card.address, "vfio-pci"),
    "on the same card, is on VFIO": lambda host, card: host.add("0000:02:00.1"),
    "it is enrolled": lambda host, card: mark_managed(card.address, None),
    "it is on xclmgmt": lambda host, card: host.set_driver(card.address, "xclmgmt"),
    "it is on no driver": lambda host, card: host.set_driver(card.address, None),
    "it is open in process 4000": lambda host, card: card.use(),
    "live virtual functions": lambda host, card: host.write(card.path / "sriov_numvfs", 1),
    "no such device": lambda host, card: card.path.rename(card.path.with_name("gone")),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_one_refusal_leaves_every_card_as_it_was(host, cards, cause):
    REFUSALS[cause](host, cards[1])
    with pytest.raises(AccelError, match=f"^{OTHER_CARD}: .*{cause}"):
        load(*cards)
    assert host.ran == []


def test_a_card_in_use_that_has_the_image_passes(cards):
    load(cards[0])
    cards[0].use()
    assert not load(cards[0])["changed"]


def test_check_mode_finds_a_missing_tool_and_another_shells_image(host, bench):
    card = Pac(bench, on_host=True)
    host.programs.clear()
    with pytest.raises(AccelError, match="fpgaconf is not installed"):
        load(card, check_mode=True)
    card.image.write_bytes(card.build(shell=OTHER_SHELL))
    with pytest.raises(AccelError, match=f"is for the interface {OTHER_SHELL}"):
        load(card, check_mode=True)


def test_a_failed_load_gives_the_tools_words(cards):
    cards[1].fails = True
    with pytest.raises(AccelError, match=f"^{OTHER_CARD}: .*(reconfiguration error|Could not program)") as failure:
        load(*cards)
    assert failure.value.details == {"changed": True}


def test_status_0_is_not_success(host, bench):
    card = Alveo(bench, on_host=True)
    host.programs, card.unseen = {"xbutil": None}, True
    with pytest.raises(AccelError, match=r"status 0 .*reports no id"):
        load(card)


def test_the_image_needs_a_full_path(host):
    with pytest.raises(AccelError, match="image is not a full path"):
        execute({"devices": [CARD], "image": "scrub.gbs"}, False)
