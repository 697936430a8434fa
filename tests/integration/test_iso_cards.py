"""Cards that install from an ISO and report no version: an Intel IPU, and a standard DPU."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.services import call, declaration, in_production, in_setup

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
    with pytest.raises(AccelError, match=r"Transfer of the image failed|Unable to locate|is silent"):
        ensure(in_setup(machine), erase="gpu01:dpu0", **options)
    assert is_put_away(machine.cards[0])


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
