import socket
from contextlib import nullcontext

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.processes import wait_until
from lab.redfish.boot import INSTALLER_URL
from tests.support.servers import DISARMED, ensure, leftovers
from tests.support.services import in_production, in_setup

INSTALLED = ("gpu01", "installer started")


@pytest.fixture
def machine(new_machine):
    return new_machine(cards=[])


def test_an_empty_server_is_installed_with_consent_and_nothing_is_left_armed(machine):
    assert ensure(machine, erase="gpu01:os")["installed"]
    assert [event for _, event in machine.world.events()][:4] == ["power on", "no boot device", "reset", INSTALLED[1]]
    assert leftovers(machine) == (None, DISARMED)
    machine.world.journal.clear()
    assert not ensure(machine, erase="gpu01:os")["changed"]
    assert machine.world.writes() == []


def test_a_server_that_is_merely_off_is_booted_although_it_may_be_erased(machine):
    machine.server.has_os = True
    machine.server.override.arm("Cd")
    machine.server.drive.image = INSTALLER_URL
    assert not ensure(machine, erase="*:os")["installed"]
    assert INSTALLED not in machine.world.events()


def test_silence_is_not_consent(machine):
    with pytest.raises(AccelError, match=r"-e accel_interrupt=gpu01 -e accel_erase=gpu01:dpu0,gpu01:os$"):
        ensure(machine, erase="gpu01:dpu0")
    assert INSTALLED not in machine.world.events()


def test_an_unreachable_server_is_not_restarted_without_consent(machine):
    machine.world.set_fault("gpu01", "no_network")
    in_production(machine).world.set_fault("gpu01", "no_boot_progress")
    with pytest.raises(AccelError, match=r"-e accel_interrupt=gpu01$"):
        ensure(machine, erase="gpu01:os")
    assert machine.world.writes() == []


def test_with_all_consent_a_restart_is_still_tried_before_an_install(machine):
    in_production(machine).server.os.stop()
    machine.world.set_fault("gpu01", "no_boot_progress")
    assert not ensure(machine, erase="gpu01:os", interrupt="gpu01")["installed"]
    assert machine.world.events() == [("gpu01", "reset"), ("gpu01", "os started")]


def test_a_slow_boot_is_waited_for(machine):
    machine.server.has_os, machine.world.delays.post = True, 2
    machine.server.power_on()
    assert not ensure(machine, interrupt="gpu01", boot_timeout=20)["changed"]


def test_a_server_on_its_way_to_setup_needs_no_consent(machine):
    machine.world.delays.post = 1.5
    machine.server.override.arm("BiosSetup")
    machine.server.power_on()
    assert ensure(machine, state="powered", boot_timeout=20)["stage"] == "setup"


def test_silence_from_a_name_that_does_not_exist_erases_nothing(machine, monkeypatch):
    def resolve(host, *arguments, real=socket.getaddrinfo, **options):
        if host != "127.0.0.1":
            raise socket.gaierror
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with pytest.raises(AccelError, match="does not resolve"):
        ensure(machine, erase="gpu01:os", ready={"host": "typo.invalid"})
    assert INSTALLED not in machine.world.events()


def test_a_reinstall_needs_consent_to_interrupt_as_well(machine):
    with pytest.raises(AccelError, match="accel_interrupt"):
        ensure(in_production(machine), reinstall="gpu01:os")
    machine.server.drive.image = "https://images.example.org/stale.iso"
    assert ensure(machine, reinstall="gpu01:os", interrupt="gpu01")["installed"]
    assert ("gpu01", "installed") in machine.world.events()


def test_a_reinstall_that_booted_the_old_disk_is_not_a_success(machine):
    in_production(machine).world.set_fault("gpu01", "ignore_override")
    with pytest.raises(AccelError, match="did not stop in firmware setup"):
        ensure(machine, reinstall="gpu01:os", interrupt="gpu01")
    assert leftovers(machine) == (None, DISARMED)


def test_a_neighbours_bmc_is_not_reinstalled_in_this_servers_name(machine, new_machine):
    neighbour = in_production(new_machine("gpu02", cards=[]))
    with pytest.raises(AccelError, match="same server's"):
        ensure(in_production(machine), **neighbour.bmcs["gpu02"], reinstall="gpu01:os", interrupt="gpu01")
    assert neighbour.server.has_os


def test_an_install_that_is_under_way_is_joined(machine):
    machine.world.delays.os_install = 4
    machine.server.override.arm("Cd")
    machine.server.drive.image = INSTALLER_URL
    machine.server.power_on()
    wait_until(lambda: INSTALLED in machine.world.events(), "the installer")
    assert ensure(machine, erase="gpu01:os", interrupt="gpu01", boot_timeout=1)["changed"]
    assert (machine.world.events().count(INSTALLED), leftovers(machine)) == (1, (None, DISARMED))


def test_an_installer_that_a_killed_run_left_armed_is_put_away(machine):
    server = in_production(machine).server
    server.drive.image = INSTALLER_URL
    server.override.arm("Cd")
    assert not ensure(machine)["installed"]
    assert (leftovers(machine), machine.world.events()) == ((None, DISARMED), [])


def test_an_install_that_never_answers_fails_and_leaves_nothing_armed(machine):
    machine.world.set_fault("gpu01", "no_network")
    with pytest.raises(AccelError, match="did not answer within 1 s"):
        ensure(machine, reinstall="gpu01:os", install_timeout=1)
    assert leftovers(machine) == (None, DISARMED)


@pytest.mark.parametrize("state", ["setup", "stopped"])
@pytest.mark.parametrize("says_so", [True, False])
def test_a_running_server_is_not_stopped_without_consent(machine, state, says_so):
    in_production(machine).world.set_fault("gpu01", "no_boot_progress", not says_so)
    with pytest.raises(AccelError, match=r"it is running.*accel_interrupt=gpu01"):
        ensure(machine, state=state)
    assert machine.world.writes() == []


@pytest.mark.parametrize(("obeys", "resets"), [(True, 2), (False, 3)])
def test_an_os_is_asked_to_shut_down_before_it_is_forced(machine, obeys, resets):
    in_production(machine).world.set_fault("gpu01", "ignore_shutdown", not obeys)
    assert ensure(machine, state="setup", interrupt="gpu01")["stage"] == "setup"
    assert len([write for write in machine.world.writes() if write["path"].endswith("Reset")]) == resets


def test_a_server_that_boots_its_disk_instead_of_setup_is_turned_off_again(machine):
    machine.server.has_os = True
    machine.world.set_fault("gpu01", "ignore_override")
    with pytest.raises(AccelError, match="did not stop in firmware setup"):
        ensure(machine, state="powered")
    assert machine.server.power == "Off"


def test_a_bmc_with_no_boot_progress_is_trusted_to_be_in_setup_only_within_the_run(machine):
    machine.server.has_os = True
    in_setup(machine).world.set_fault("gpu01", "no_boot_progress")
    with pytest.raises(AccelError, match="accel_interrupt"):
        ensure(machine, boot_timeout=1)
    assert ensure(machine, held=True)["answers"]


@pytest.mark.parametrize("state", ["powered", "setup", "running"])
def test_check_mode_writes_nothing(machine, state):
    result = ensure(machine, state=state, erase="gpu01:os", check_mode=True)
    assert (result["changed"], result["diff"]["before"], machine.world.writes()) == (True, {"stage": "off"}, [])


@pytest.mark.parametrize("fault", ["quoted_etag", "drifting_etag", "strict_override", "media_under_manager", "nulls"])
def test_an_install_replaces_a_stale_image_on_a_bmc_with_a_quirk(machine, fault):
    machine.world.set_fault("gpu01", fault)
    machine.server.drive.image = "https://images.example.org/stale.iso"
    machine.server.override.arm("Pxe")
    assert ensure(machine, erase="gpu01:os", boot_timeout=1)["installed"]
    assert (leftovers(machine), machine.server.sessions) == ((None, DISARMED), {})


@pytest.mark.parametrize("ignored", [True, False])
def test_a_reinstall_counts_only_if_the_server_booted_twice(machine, ignored):
    in_production(machine).world.set_fault("gpu01", "ignore_cd_override", ignored)
    with pytest.raises(AccelError, match="booted the old disk") if ignored else nullcontext():
        ensure(machine, reinstall="gpu01:os", interrupt="gpu01", boot_timeout=20, install_timeout=60)
    assert (INSTALLED in machine.world.events(), leftovers(machine)) == (not ignored, (None, DISARMED))


def test_a_bmc_that_drops_out_during_a_boot_is_waited_for(machine):
    machine.world.delays.post, machine.world.delays.bmc_boot = 1, 1
    machine.server.override.use = lambda use=machine.server.override.use: machine.server.restart_bmc() or use()
    assert ensure(machine, state="setup", boot_timeout=20)["stage"] == "setup"
