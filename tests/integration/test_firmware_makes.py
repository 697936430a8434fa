"""Firmware on each make of BMC, over its capture and over the small tree."""

import pytest

from ansible_collections.acme.accel.plugins.module_utils._redfish import firmware
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab import lspci
from lab.redfish.makes import MAKES
from lab.redfish.world import Sequence
from tests.support.services import call, in_production

FETCHERS = [name for name, make in MAKES.items() if make.updates.fetch_uri]


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(firmware, "SETTLE_TIME", 0.1)
    monkeypatch.setattr(firmware, "QUEUE_TIME", 0.1)


@pytest.fixture(params=["capture", "small tree"])
def of_make(request, new_machine, monkeypatch, tmp_path):
    if request.param == "small tree":
        monkeypatch.setattr(lspci, "CAPTURES", tmp_path / "absent")
    elif not (lspci.CAPTURES / "redfish").exists():
        pytest.skip("the captures are absent")

    def start(make):
        machine = in_production(new_machine(cards=[], make=make))
        machine.world.delays.transfer = 0.1
        return machine

    return start


@pytest.fixture
def update(tmp_path):
    def run(machine, kind, by="src", bmc="gpu01", **options):
        package = tmp_path / f"{kind}-9.0.pkg"
        package.write_text(package.name)
        defaults = {
            "server": "gpu01",
            "component": machine.bmc(bmc).firmware.path(kind).rpartition("/")[2],
            "version": "9.0",
            by: str(package) if by == "src" else f"https://images.example.org/{package.name}",
            "boot_timeout": 10,
            "install_timeout": 20,
        }
        return call("bmc_firmware", **machine.bmcs[bmc], **{**defaults, **options})

    return run


def events(machine):
    return [event for _, event in machine.world.events()]


def failure(run, *args, **options):
    with pytest.raises(AccelError) as caught:
        run(*args, **options)
    return caught.value


@pytest.mark.parametrize(("make", "by"), [*((each, "src") for each in MAKES), *((each, "image") for each in FETCHERS)])
def test_the_bmcs_own_firmware_is_updated_once_under_a_running_server(of_make, update, make, by):
    machine = of_make(make)
    first_id = machine.server.firmware.path("BMC").rpartition("/")[2]
    assert (update(machine, "BMC", by, check_mode=True)["changed"], machine.world.writes()) == (True, [])
    results = [update(machine, "BMC", by, component=first_id) for _ in range(2)]
    assert [(each["changed"], each["version"]) for each in results] == [(True, "9.0"), (False, "9.0")]
    assert events(machine) == ["update started", "BMC restarted"]


@pytest.mark.parametrize("by", ["src", "image"])
@pytest.mark.parametrize("make", ["idrac9", "ilo5", "xcc", "supermicro-x86", "dgx-h100"])
def test_a_bios_is_staged_with_consent_and_starts_with_the_server(of_make, update, make, by):
    machine = of_make(make)
    assert "accel_interrupt=gpu01" in str(failure(update, machine, "BIOS", by))
    error = failure(update, machine, "BIOS", by, interrupt="gpu01")
    assert ("server's next restart" in str(error), error.details) == (True, {"changed": True, "pending": True})
    assert events(machine) == ["update started"]
    with machine.world.lock:
        machine.server.restart("GracefulRestart")
    assert update(machine, "BIOS", by) == {"changed": False, "version": "9.0"}


@pytest.mark.parametrize("make", ["dgx-h100", "gh200", "gb300"])
def test_a_gpus_package_goes_to_its_tray(of_make, update, make):
    machine = of_make(make)
    assert "AC power" in str(failure(update, machine, "GPU", interrupt="gpu01"))
    machine.server.firmware.activate("GPU")
    assert (update(machine, "GPU")["changed"], events(machine)) == (False, ["update started"])


def test_a_scheduled_job_is_not_sent_again_and_holds_up_no_other_component(of_make, update):
    machine = of_make("idrac9")
    errors = [failure(update, machine, "NIC", interrupt="gpu01", check_mode=check) for check in (False, False, True)]
    assert [each.details.get("changed", False) for each in errors] == [True, False, False]
    assert all("task 0 (Firmware Update: Network)" in str(each) for each in errors)
    assert "task 1 (Firmware Update: BIOS)" in str(failure(update, machine, "BIOS", interrupt="gpu01"))
    assert events(machine) == ["update started"] * 2


def test_a_flash_that_has_no_task_is_joined_and_its_error_is_reported(of_make, update):
    machine = of_make("ilo7")
    machine.world.set_fault("gpu01", "bad_image")
    assert "its update failed" in str(failure(update, machine, "BMC"))
    machine.world.set_fault("gpu01", "bad_image", False)
    machine.world.delays.transfer = 2
    assert "has not ended in time" in str(failure(update, machine, "BMC", install_timeout=0, by="image"))
    assert update(machine, "BMC")["version"] == "9.0"
    assert events(machine) == ["update started", "update started", "BMC restarted"]


def test_an_ilos_version_may_be_given_without_its_date(of_make, update):
    machine = of_make("ilo5")
    machine.server.firmware.running |= {"BMC": "2.72 Sep 04 2022", "BIOS": "A42 v2.60 (08/11/2022)"}
    assert not update(machine, "BMC", version="2.72")["changed"]
    assert not update(machine, "BIOS", version="A42 v2.60")["changed"]
    assert update(machine, "BMC", version="2.7", check_mode=True)["changed"]


@pytest.mark.parametrize("check_mode", [True, False])
@pytest.mark.parametrize(
    ("make", "image", "message"),
    [
        ("gh200", "https://images.example.org/a", "no SimpleUpdate"),
        ("dgx-h100", "nfs://images.example.org/a", "fetches by HTTP, FTP, HTTPS, and not by NFS"),
    ],
)
def test_no_fetch_is_planned_that_the_bmc_cannot_do(of_make, update, make, image, message, check_mode):
    machine = of_make(make)
    assert message in str(failure(update, machine, "BMC", "image", image=image, check_mode=check_mode))
    assert machine.world.writes() == []


@pytest.mark.parametrize(
    ("make", "component", "message"),
    [
        ("gh200", "HGX_FW_BMC_0", "accel_interrupt=gpu01"),
        ("dgx-h100", "HGX_FW_BMC_0", "accel_interrupt=gpu01"),
        ("xcc", "GPU1", "cannot update this component"),
        ("xcc", "Firmware:BMC", "3 components"),
        ("ilo7", "BIOS", "2 (System ROM)"),
    ],
)
def test_what_only_the_captures_list(new_machine, update, make, component, message):
    machine = in_production(new_machine(cards=[], make=make))
    if not machine.server.captured:
        pytest.skip("the captures are absent")
    assert message in str(failure(update, machine, "BMC", component=component))
    assert machine.world.writes() == []


@pytest.fixture
def card(new_machine):
    return in_production(new_machine(cards=["bluefield3-firmware"]))


@pytest.mark.parametrize(("kind", "by"), [("BMC", "src"), ("CEC", "src"), ("GOLDEN", "image")])
def test_a_bluefields_firmware(card, update, kind, by):
    assert [update(card, kind, by, "dpu0", interrupt="gpu01")["changed"] for _ in range(2)] == [True, False]
    assert [events(card).count(each) for each in ("update started", "BMC restarted")] == [1, by == "src"]


def test_a_background_copy_is_waited_for(card, update):
    card.cards[0].firmware.background_copy = "InProgress"
    assert "background copy" in update(card, "BMC", bmc="dpu0", check_mode=True)["warnings"][0]
    error = failure(update, card, "BMC", bmc="dpu0", install_timeout=0)
    assert ("Bluefield_ERoT has not finished" in str(error), card.world.writes()) == (True, [])
    Sequence(card.world).after(0.5, lambda: setattr(card.cards[0].firmware, "background_copy", "Completed"))
    assert update(card, "BMC", bmc="dpu0")["version"] == "9.0"


def test_an_old_root_of_trust_needs_a_power_cycle(card, update):
    card.cards[0].firmware.can_reset_root_of_trust = False
    error = failure(update, card, "CEC", bmc="dpu0", interrupt="gpu01")
    assert ("power cycle" in str(error), error.details) == (True, {"changed": True, "pending": True})


def test_a_cards_os_is_not_firmware(card, update):
    error = failure(update, card, "BMC", "image", "dpu0", component="DPU_OS", interrupt="gpu01")
    assert ("erases the card's disk" in str(error), card.world.writes()) == (True, [])
