"""Nothing is stopped, erased or called a success on a guess."""

import threading

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.processes import wait_until
from lab.redfish.boot import INSTALLER_URL
from lab.redfish.service import RedfishError
from tests.support.servers import (
    DISARMED,
    EVERY_CONSENT,
    REINSTALL,
    ensure,
    events,
    goes_away,
    leftovers,
    probe_of,
)
from tests.support.services import bring_up_cards, call, in_production, in_setup

STATES = ["powered", "setup", "running", "stopped"]


@pytest.fixture
def machine(new_machine):
    return new_machine(cards=[])


@pytest.mark.parametrize("state", STATES)
def test_another_servers_bmc_gets_no_write(machine, state):
    with pytest.raises(AccelError, match="another server than GPU02: Lab Simulated server, serial number GPU01"):
        ensure(machine, state=state, serial="GPU02", **REINSTALL)
    assert machine.world.writes() == []


def test_nor_do_its_cards(new_machine):
    machine = in_setup(new_machine())
    with pytest.raises(AccelError, match="another server"):
        bring_up_cards(machine, serial="GPU02")
    assert machine.world.writes() == []


@pytest.mark.parametrize("serial", ["GPU01", " gpu01 "])
def test_a_serial_number_may_be_typed_in_any_case(machine, serial):
    assert ensure(machine, state="powered", serial=serial)["stage"] == "setup"


def test_a_dell_answers_to_its_service_tag_too(new_machine):
    machine = new_machine(cards=[], make="idrac9")
    machine.server.system_says = machine.server.system_says | {"SKU": "7XK2M13"}
    assert call("bmc_info", **machine.bmcs["gpu01"], serial="7XK2M13")["system"]["power"] == "Off"
    with pytest.raises(AccelError, match="tag 7XK2M13"):
        call("bmc_info", **machine.bmcs["gpu01"], serial="7XK2M14")


def test_a_request_for_consent_shows_which_server_it_is(machine):
    with pytest.raises(AccelError, match=r"Lab Simulated server, serial number GPU01.*accel_erase"):
        ensure(machine)
    with pytest.raises(AccelError, match=r"Lab Simulated server, serial number GPU01.*accel_interrupt"):
        ensure(machine, reinstall="gpu01:os")


@pytest.mark.parametrize("options", [EVERY_CONSENT, REINSTALL, {"interrupt": "gpu01", "state": "setup"}])
def test_an_os_that_the_bmc_sees_and_the_probe_does_not_is_left_alone(machine, options):
    machine.world.set_fault("gpu01", "no_network")
    with pytest.raises(AccelError, match="its BMC says that an OS runs") as refusal:
        ensure(in_production(machine), **options, boot_timeout=1)
    assert (machine.world.writes(), "erase" in str(refusal.value)) == ([], False)


def test_nor_is_one_erased_that_this_run_has_booted(machine):
    machine.server.has_os = True
    machine.world.set_fault("gpu01", "no_network")
    with pytest.raises(AccelError, match="its BMC says that an OS runs"):
        ensure(machine, **EVERY_CONSENT)
    assert events(machine) == ["power on", "os started"]


def test_a_card_that_is_down_explains_a_silent_server(new_machine):
    machine = in_production(new_machine())
    machine.server.os.stop()
    machine.world.set_fault("dpu0", "unhealthy")
    cards = [{"name": "dpu0", "bmc": machine.bmcs["dpu0"]}]
    assert ensure(machine, state="setup", interrupt="gpu01", cards=cards)["stage"] == "setup"


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("says", ["off", "setup"])
def test_a_probe_that_answers_for_a_server_with_no_os_stops_the_run(machine, new_machine, state, says):
    neighbour = in_production(new_machine("gpu02", cards=[]))
    if says == "setup":
        in_setup(machine)
    with pytest.raises(AccelError, match="answers while this BMC's server"):
        ensure(machine, state=state, ready=probe_of(neighbour), **REINSTALL)
    assert machine.world.writes() == []


def test_an_image_that_was_left_in_the_drive_neither_proves_nor_prevents_an_install(machine):
    server = in_production(machine).server
    server.drive.image = INSTALLER_URL
    server.os.stop()
    threading.Timer(1, server.os.start).start()
    assert (ensure(machine)["installed"], leftovers(machine), events(machine)) == (False, (None, DISARMED), [])
    server.drive.image = INSTALLER_URL
    assert ensure(machine, **REINSTALL)["installed"]
    assert "installed" in events(machine)


def test_a_second_run_finishes_an_install_that_it_can_prove(machine):
    machine.world.delays.os_install = 2
    machine.server.override.arm("Cd")
    machine.server.drive.image = INSTALLER_URL
    machine.server.power_on()
    wait_until(lambda: "installer started" in events(machine), "the installer")
    machine.server.override.arm("Hdd")
    assert ensure(machine, **REINSTALL)["installed"]
    assert (events(machine).count("installer started"), leftovers(machine)) == (1, (None, DISARMED))


def test_a_first_install_that_only_woke_a_slow_disk_is_not_called_one(machine):
    machine.server.has_os = True
    for fault in ("no_boot_progress", "ignore_cd_override", "no_network"):
        machine.world.set_fault("gpu01", fault)

    def insert(body, real=machine.server.drive._insert):
        machine.world.set_fault("gpu01", "no_network", False)
        real(body)

    machine.server.drive._insert = insert
    result = ensure(machine, **EVERY_CONSENT)
    assert not result["installed"]
    assert "no second boot" in result["warnings"][0]


def refuse(*_):
    raise RedfishError(400, "GeneralError", "No.")


@pytest.mark.parametrize("through", ["bmc_server", "server_cards"])
@pytest.mark.parametrize("obstacle", ["the image", "the override"])
def test_what_the_bmc_will_not_take_is_found_before_the_os_is_stopped(new_machine, through, obstacle):
    machine = in_production(new_machine(), version="old")
    if obstacle == "the override":
        machine.server.override.patch = refuse
    image = INSTALLER_URL if obstacle == "the override" else "https://images.example.org/typo.iso"
    with pytest.raises(AccelError, match=r"running an OS.*It was not restarted") as failure:
        (ensure if through == "bmc_server" else bring_up_cards)(machine, image=image, **REINSTALL)
    assert (events(machine), leftovers(machine), failure.value.details["changed"]) == ([], (None, DISARMED), False)


def test_a_later_failure_leaves_nothing_armed_and_says_where_the_server_is(machine):
    server, insert = in_production(machine).server, machine.server.drive._insert
    server.drive._insert = lambda body: refuse() if server.progress == "SetupEntered" else insert(body)
    with pytest.raises(AccelError, match=r"No\. The server is in firmware setup\. See") as failure:
        ensure(machine, **REINSTALL)
    assert (leftovers(machine), failure.value.details["changed"]) == ((None, DISARMED), True)


def test_so_does_the_failure_of_a_card_under_a_server_that_was_stopped_for_it(new_machine):
    machine = in_production(new_machine(make="dgx-h100"), version="old")
    machine.world.set_fault("dpu0", "bad_image")
    with pytest.raises(AccelError, match="The server is on"):
        bring_up_cards(machine, interrupt="gpu01")
    assert leftovers(machine) == (None, DISARMED)


@pytest.mark.parametrize("after_acting", [False, True])
@pytest.mark.parametrize("at", ["GET Systems", "PATCH Embedded.1", "POST Reset", "POST InsertMedia", "POST EjectMedia"])
def test_a_bmc_that_is_away_for_a_moment_fails_nothing_and_gets_no_action_twice(machine, at, after_acting):
    verb, ending = at.split()
    was_away = goes_away(
        in_production(machine).server, lambda method, path: method == verb and ending in path, after_acting
    )
    assert ensure(machine, **REINSTALL, boot_timeout=10)["installed"]
    assert was_away
    assert events(machine) == ["reset", "in setup", "reset", "installer started", "installed", "os started"]
    assert leftovers(machine) == (None, DISARMED)


def test_an_override_to_setup_that_was_left_on_a_running_server_is_cleared(machine):
    in_production(machine).server.override.arm("BiosSetup")
    assert ensure(machine)["changed"]
    assert (leftovers(machine), events(machine)) == ((None, DISARMED), [])


def test_an_operators_override_to_setup_does_not_make_a_silent_server_idle(machine):
    server = in_production(machine).server
    server.os.stop()
    server.override.arm("BiosSetup")
    machine.world.set_fault("gpu01", "no_boot_progress")
    with pytest.raises(AccelError, match="accel_interrupt"):
        ensure(machine, boot_timeout=1)
    assert machine.world.writes() == []


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_second_run_does_not_reset_a_server_that_the_first_is_installing(machine, same_machine):
    machine.world.delays.os_install = 4
    first = threading.Thread(target=ensure, args=[machine], kwargs={"erase": "gpu01:os"})
    first.start()
    wait_until(lambda: "no boot device" in events(machine), "the empty disk")
    # Under another address, it shares no lock with the first.
    address = machine.bmcs["gpu01"]["address"].replace("127.0.0.1", "127.0.0.1" if same_machine else "localhost")
    result = ensure(machine, interrupt="gpu01", boot_timeout=3, address=address, validate_certs=False)
    first.join()
    assert events(machine)[2:] == ["reset", "installer started", "installed", "os started"]
    assert not (same_machine and result["changed"])


def test_a_cards_bmc_that_is_away_for_a_moment_explains_nothing(new_machine):
    machine = in_production(new_machine())
    machine.server.os.stop()
    goes_away(machine.cards[0], lambda *_: True)
    with pytest.raises(AccelError, match="its BMC says that an OS runs"):
        ensure(machine, state="setup", interrupt="gpu01", cards=[{"name": "dpu0", "bmc": machine.bmcs["dpu0"]}])
    assert machine.world.writes() == []


def answers_while_it_installs(machine, after=0.6):
    server = machine.server
    server.os.erase = lambda: threading.Timer(after, server.os.start).start()
    machine.world.delays.os_install = 3


@pytest.mark.parametrize("make", ["idrac9", "supermicro-x86"])
def test_an_installer_that_answers_keeps_its_image_until_it_has_finished(new_machine, make):
    machine = new_machine(cards=[], make=make)
    answers_while_it_installs(machine)
    assert ensure(machine, erase="gpu01:os")["installed"]
    assert events(machine)[-2:] == ["installed", "os started"]


def test_an_installer_that_answers_and_never_finishes_is_a_failure(machine):
    answers_while_it_installs(machine)
    machine.world.delays.os_install = 600
    with pytest.raises(AccelError, match="no second was seen"):
        ensure(machine, erase="gpu01:os", install_timeout=3)


@pytest.mark.parametrize("make", [None, "ilo5"])
def test_a_disk_that_the_boot_never_reached_is_not_erased(new_machine, make):
    machine = new_machine(cards=[], make=make)
    machine.server.has_os, machine.world.delays.post = True, 60
    with pytest.raises(AccelError, match="still in its self-test") as failure:
        ensure(machine, **EVERY_CONSENT, boot_timeout=1)
    assert (events(machine), "erase" in str(failure.value)) == (["power on"], False)


def test_a_mark_of_setup_is_not_believed_with_a_blind_probe(new_machine):
    machine = in_production(new_machine(cards=[], make="supermicro-x86"))
    machine.server.override.enabled, machine.server.override.target = "Continuous", "BiosSetup"
    with pytest.raises(AccelError, match="cannot be probed"):
        ensure(machine, ready={"host": "127.0.0.1", "ssh": ["ssh", "-oProxyCommand=false"]}, boot_timeout=1)
    assert machine.world.writes() == []


def test_a_bmc_that_refuses_a_lasting_override_is_held_and_resumed_all_the_same(machine):
    machine.server.has_os, machine.server.override._modes = True, ["Disabled", "Once"]
    machine.world.set_fault("gpu01", "no_boot_progress")
    assert ensure(machine, state="powered")["stage"] == "setup"
    assert ensure(machine)["answers"]
    # The same override is now an operator's.
    machine.server.os.stop()
    machine.server.override.arm("BiosSetup")
    with pytest.raises(AccelError, match="accel_interrupt"):
        ensure(machine, boot_timeout=1)


def test_an_operators_own_override_outlasts_a_mistyped_image(machine):
    in_production(machine).server.override.arm("Pxe")
    with pytest.raises(AccelError, match="still has an override to Pxe") as failure:
        ensure(machine, **REINSTALL, image="https://images.example.org/typo.iso")
    assert (machine.server.override.target, failure.value.details["changed"]) == ("Pxe", False)


def test_a_lost_reset_is_not_sent_again_while_a_silent_self_test_may_be_running(machine):
    in_production(machine).world.set_fault("gpu01", "no_boot_progress")
    machine.world.delays.post = 5
    goes_away(machine.server, lambda method, path: path.endswith("ComputerSystem.Reset"), after_acting=True)
    assert ensure(machine, **REINSTALL, boot_timeout=20, install_timeout=60)["installed"]
    assert events(machine)[:3] == ["reset", "in setup", "reset"]
