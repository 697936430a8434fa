"""Cards that install from an ISO and report no version: an Intel IPU, and a standard DPU."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish.probe import Probe
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support import servers
from tests.support.services import bring_up_cards, call, declaration, in_production, in_setup

ERASED = ("dpu0", "installer started")


@pytest.fixture(params=["ipu", "standard"])
def machine(new_machine, request):
    return new_machine(cards=[request.param])


def ensure(machine, **options):
    entry = declaration(machine, machine.cards[0])
    defaults = {"server": "gpu01", "held": True, "boot_timeout": 1, "install_timeout": 20}
    return call("nested_device", **entry.pop("bmc", machine.bmcs["gpu01"]), **{**entry, **defaults, **options})


def is_put_away(card):
    return card.drive.image is None and card.override.target != "Cd"


def test_a_silent_card_is_installed_only_with_consent_and_only_once(machine):
    with pytest.raises(AccelError, match=r"-e accel_erase=gpu01:dpu0$"):
        ensure(in_setup(machine))
    assert ensure(machine, erase="gpu01:dpu0", check_mode=True)["changed"]
    assert machine.world.writes() == []
    assert [ensure(machine, erase="gpu01:dpu0")["changed"] for _ in range(2)] == [True, False]
    assert (machine.world.events().count(ERASED), is_put_away(machine.cards[0])) == (1, True)
    assert (machine.server.progress, machine.server.drive.image) == ("SetupEntered", None)


def test_a_card_that_answers_is_reinstalled_only_by_name(machine):
    assert not ensure(in_production(machine), erase="gpu01:dpu0")["changed"]
    assert ensure(machine, reinstall="gpu01:dpu0")["ready"]
    assert ("dpu0", "installed") in machine.world.events()


def test_an_installer_that_a_killed_run_left_armed_is_put_away_not_booted(machine):
    card = in_production(machine).cards[0]
    card.drive.image = declaration(machine, card)["image"]
    card.override.arm("Cd")
    assert ensure(machine, erase="gpu01:dpu0")["changed"]
    assert (is_put_away(card), machine.world.events()) == (True, [])


def test_a_staged_image_is_not_booted_without_consent(machine):
    card = in_setup(machine).cards[0]
    card.halt()
    card.drive.image = declaration(machine, card)["image"]
    card.override.arm("Cd")
    with pytest.raises(AccelError, match="accel_erase"):
        ensure(machine)
    assert ensure(machine, erase="gpu01:dpu0")["step"] == "resume"


@pytest.mark.parametrize("fault", ["missing image", "stuck_boot"])
def test_a_failed_install_leaves_nothing_armed(machine, fault):
    machine.world.set_fault("dpu0", "stuck_boot")
    options = {"image": "https://images.example.org/typo.iso"} if fault == "missing image" else {"install_timeout": 2}
    with pytest.raises(AccelError, match=r"Transfer of the image failed|Unable to locate|is silent") as failure:
        ensure(in_setup(machine), erase="gpu01:dpu0", **options)
    assert (is_put_away(machine.cards[0]), failure.value.details["changed"]) == (True, True)


def test_one_cards_failure_leaves_no_other_armed(new_machine):
    machine = in_setup(new_machine(cards=["ipu", "standard"]))
    cards = [declaration(machine, card) for card in machine.cards]
    cards[1]["image"] = "https://images.example.org/typo.iso"
    with pytest.raises(AccelError, match=r"dpu1: .*Unable to locate") as failure:
        bring_up_cards(machine, cards=cards, erase="gpu01:dpu0,gpu01:dpu1", boot_timeout=1)
    assert [is_put_away(card) for card in machine.cards] == [True, True]
    assert (machine.cards[0].running, failure.value.details["changed"]) == (True, True)


def test_a_request_to_erase_says_which_card(machine):
    card = machine.cards[0]
    label = f"Intel IPU, UUID {card.uuid}" if hasattr(card, "uuid") else f"9900, serial number {card.serial}"
    with pytest.raises(AccelError, match=rf"\({label}\).*accel_erase"):
        ensure(in_setup(machine))


@pytest.mark.parametrize("consent", [{}, {"erase": "gpu01:dpu0"}])
def test_a_probe_that_could_not_succeed_never_leads_to_an_erase(machine, consent):
    # No resolver is asked for a name with an empty label.
    with pytest.raises(AccelError, match="does not resolve") as failure:
        ensure(in_production(machine), ready={"host": "dpu0..invalid", "port": 22}, **consent)
    assert ("erase" in str(failure.value), machine.world.writes()) == (False, [])


@pytest.mark.parametrize("consent", [{}, {"erase": "gpu01:dpu0"}, {"reinstall": "gpu01:dpu0"}, {"start": False}])
@pytest.mark.parametrize("says", ["OSRunning", "SetupEntered"])
def test_a_card_whose_signs_disagree_is_left_alone(new_machine, monkeypatch, says, consent):
    machine = in_production(new_machine(cards=["standard"]))
    card = machine.cards[0]
    documents = card.hosted_documents()
    documents[card.system]["BootProgress"] = {"LastState": says}
    monkeypatch.setattr(card, "hosted_documents", lambda: documents)
    if says == "OSRunning":
        card.os.stop()
    with pytest.raises(AccelError, match=r"is silent|answers, but its BMC says SetupEntered") as failure:
        ensure(machine, **consent)
    assert ("erase" in str(failure.value), machine.world.writes()) == (False, [])


def miss_once(monkeypatch):
    misses = [False]
    monkeypatch.setattr(Probe, "answers", lambda self, real=Probe.answers: misses.pop() if misses else real(self))


def test_a_blip_of_the_probe_does_not_boot_a_leftover_installer(machine, monkeypatch):
    card = in_production(machine).cards[0]
    card.drive.image = declaration(machine, card)["image"]
    card.override.arm("Cd")
    miss_once(monkeypatch)
    assert ensure(machine, erase="gpu01:dpu0", boot_timeout=10)["step"] == "keep"
    assert (is_put_away(card), machine.world.events()) == (True, [])


def test_an_image_in_the_drive_does_not_pass_for_a_reinstall(machine, monkeypatch):
    card = in_production(machine).cards[0]
    card.drive.image = declaration(machine, card)["image"]
    miss_once(monkeypatch)
    assert ensure(machine, reinstall="gpu01:dpu0")["ready"]
    assert ("dpu0", "installed") in machine.world.events()


def test_an_ignored_override_is_not_an_install(new_machine):
    machine = in_production(new_machine(cards=["standard"]))
    machine.world.set_fault("dpu0", "ignore_cd_override")
    machine.world.delays.card_boot = 1
    with pytest.raises(AccelError, match="nothing shows that the installer ran"):
        ensure(machine, reinstall="gpu01:dpu0", boot_timeout=10)
    assert is_put_away(machine.cards[0])


def test_an_ipu_is_refused_an_image_that_it_cannot_download(new_machine):
    machine = in_production(new_machine(cards=["ipu"]))
    cards = [{**declaration(machine, machine.cards[0]), "image": "http://images.example.org/compute.iso"}]
    with pytest.raises(AccelError, match="only over HTTPS"):
        bring_up_cards(machine, cards=cards, reinstall="gpu01:dpu0", interrupt="gpu01")
    assert machine.world.writes() == []


def test_an_ipu_is_known_by_the_uuid_of_its_service_root(new_machine):
    machine = in_production(new_machine(cards=["ipu"]))
    with pytest.raises(AccelError, match=f"does not list card {machine.cards[0].uuid}"):
        ensure(machine, serial=None, reinstall="gpu01:dpu0")
    with pytest.raises(AccelError, match="the inventory has another"):
        ensure(machine, serial="another")


def test_nothing_is_installed_without_a_probe(machine):
    with pytest.raises(AccelError, match="Give it `ready`"):
        ensure(in_setup(machine), reinstall="gpu01:dpu0", ready=None)
    assert machine.world.writes() == []


def test_a_version_that_cannot_be_checked_is_said_to_be_so(machine):
    assert ensure(in_production(machine), version="2.0")["warnings"] == ["dpu0 reports no version to check."]


def test_one_of_several_dpus_behind_a_bmc_is_never_guessed(new_machine):
    machine = in_production(new_machine(cards=["standard"] * 2))
    options = {**machine.bmcs["gpu01"], "server": "gpu01", "name": "dpu1"}
    with pytest.raises(AccelError, match="2 systems that could be meant"):
        call("nested_device", **options)
    by_path = {**options, "address": options["address"] + machine.cards[1].system}
    assert call("nested_device", **by_path)["serial"] == machine.cards[1].serial


@pytest.mark.parametrize("is_running", [True, False])
def test_no_os_is_started_on_a_dpu_that_cannot_show_that_it_is_up(new_machine, is_running):
    machine = new_machine(cards=["standard"])
    if is_running:
        in_production(machine)
    with pytest.raises(AccelError, match="dpu0: its BMC does not report when its OS is up"):
        servers.ensure(machine, cards=[{"name": "dpu0"}], **servers.REINSTALL)
    assert servers.events(machine) == ([] if is_running else ["power on", "in setup"])
