"""The lock on a device's VFIO group. tests/guest has the real kernel, libvirt and systemd."""

import os
import socket

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import hook, metrics
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.gate import client
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.server import Gate
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.systemd import Systemd
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import command
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.pci import drivers
from ansible_collections.acme.accel.plugins.module_utils._host.pci.sysfs import Function
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.host import ALICE, BOB, CARD, SECRET, domain_xml, option_rom
from tests.support.ledger_world import AUDIO
from tests.support.rented import Rented
from tests.support.service import step_that


@pytest.fixture
def rented(host, monkeypatch):
    return Rented(host, monkeypatch)


def is_pinned(host):
    return not (host.device() / "driver_override").stat().st_mode & 0o222


def test_it_is_locked_until_it_is_clean_and_all_through_its_scrub(host):
    card, seen = host.add(), []
    host.ask("enrolled", owner="libvirt")
    host.start_gate()
    assert (host.is_locked(), is_pinned(host)) == (True, True)
    card.read_rom = lambda: seen.append(host.is_locked()) or card.rom
    Keeper(CARD, None).look()
    host.glance()
    assert (seen, card.zeroed, host.is_locked(), is_pinned(host)) == ([True], True, False, False)


def test_a_program_that_scrubs_gets_it_unlocked(host, tmp_path, monkeypatch):
    host.add()
    seen, real = [], command.programs.run
    monkeypatch.setattr(
        command.programs, "run", lambda *words: seen.append(host.is_locked() or is_pinned(host)) or real(*words)
    )
    host.ask("enrolled", owner="libvirt", steps=[step_that(tmp_path / "wipe", "true")])
    host.start_gate()
    Keeper(CARD, None).look()
    assert (seen, host.entry().state) == ([False], "clean")


def test_a_stopped_tenants_device_is_unlocked_for_that_tenant_alone(host, rented):
    host.stop(ALICE)
    assert host.is_locked()
    assert (bool(host.refusal(BOB)), host.is_locked()) == (True, True)
    hook.handle("bob", "prepare", domain_xml(BOB))
    assert host.is_locked()
    assert (host.refusal(ALICE), host.is_locked()) == (None, False)


def test_a_suspended_tenant_gets_it_back_by_hot_plug_however_long_its_resume_takes(host, rented):
    host.let_go()
    host.glance()
    assert host.is_locked()
    hook.handle("alice", "release", domain_xml(ALICE))
    hook.handle("alice", "prepare", domain_xml(ALICE))
    host.define(ALICE, CARD, running=True, paused=True)
    rented.wait(3600)
    host.define(ALICE, CARD, running=True)
    rented.wait(200)
    host.hold(ALICE)
    assert rented.stands() == ("assigned", ALICE, True)


def test_a_device_that_its_tenant_runs_on_without_is_locked_again(host, rented):
    host.stop(ALICE)
    hook.handle("alice", "prepare", domain_xml(ALICE))
    host.define(ALICE, running=True)
    rented.wait(300)
    assert host.is_locked()


def test_a_tenant_may_open_the_cards_other_function_first(host, monkeypatch):
    host.add(AUDIO, group=77)
    Rented(host, monkeypatch)
    host.stop(ALICE)
    assert host.refusal(ALICE, CARD, AUDIO) is None
    host.hold(ALICE, AUDIO)
    host.glance()
    assert not host.is_locked()


def test_an_operator_can_let_a_running_tenant_plug_its_device_in_again(host, rented):
    host.let_go()
    host.glance()
    host.ask("unlocked")
    host.glance()
    assert not host.is_locked()
    host.stop(ALICE)
    with pytest.raises(AccelError, match="only for its own tenant, while that runs"):
        host.ask("unlocked")


def test_a_start_that_fails_before_qemu_leaves_nothing_unlocked(host, rented):
    host.stop(ALICE)
    assert host.refusal(ALICE) is None
    hook.handle("alice", "release", domain_xml(ALICE, CARD))
    assert host.is_locked()


def test_a_start_whose_end_the_hook_missed_leaves_nothing_unlocked(host, rented):
    host.stop(ALICE)
    assert host.refusal(ALICE) is None
    rented.look()
    assert host.is_locked()


def test_a_quarantined_device_is_locked_and_can_still_be_rebaselined(host, rented):
    rented.card.rom = option_rom(b"\7")
    rented.delete()
    assert (host.entry().state, host.is_locked()) == ("quarantined", True)
    host.ask("rebaselined", versions=[rented.version])
    assert rented.stands() == ("clean", None, False)


def test_with_the_ledger_damaged_everything_is_locked(host, rented):
    rented.delete()
    paths.LEDGER.write_bytes(b"noise" * 1000)
    host.glance()
    assert host.is_locked()


def test_a_ledger_that_is_put_back_unchanged_is_read_again(host, rented):
    rented.delete()
    sound = paths.LEDGER.read_bytes()
    paths.LEDGER.write_bytes(b"noise" * 1000)
    host.glance()
    paths.LEDGER.write_bytes(sound)
    host.glance()
    assert not host.is_locked()


def test_the_cards_other_functions_are_locked_with_it(host, monkeypatch):
    host.add(AUDIO, group=77)
    Rented(host, monkeypatch)
    assert not host.is_locked(AUDIO)
    host.stop(ALICE)
    assert host.is_locked(AUDIO)


def test_a_group_that_is_made_anew_is_locked_again(host, rented):
    host.stop(ALICE)
    host.write("dev/vfio/new", "").replace(host.root / "dev/vfio/10")
    host.glance()
    assert host.is_locked()


def test_a_start_is_refused_while_the_lock_is_not_lifted(host, rented, monkeypatch):
    host.stop(ALICE)
    monkeypatch.setattr(client, "_ask", lambda *_: [])
    monkeypatch.setattr(client, "PATIENCE", 0)
    assert "is still locked" in host.refusal(ALICE)


@pytest.mark.parametrize("has_intruder", [False, True])
def test_with_no_service_to_lift_it_the_hook_breaks_the_lock_but_never_under_a_guest(
    host, rented, monkeypatch, has_intruder
):
    host.stop(ALICE)
    monkeypatch.setattr(client, "_ask", lambda *_: None)
    monkeypatch.setattr(client, "PATIENCE", 0)
    if has_intruder:
        host.open_node("/dev/vfio/10", "qemu", "-uuid", BOB)
    host.refusal(ALICE)
    assert (host.device() / "driver/unbind").exists() != has_intruder


def test_a_pin_outlasts_a_loan_and_ends_when_the_device_is_given_back(host, rented, monkeypatch):
    host.probe_as_the_kernel_does(monkeypatch)
    drivers.move_to(Function(CARD), "other")
    assert is_pinned(host)
    drivers.give_back(Function(CARD))
    assert not is_pinned(host)


class TestIncidents:
    def test_an_intruder_does_not_become_the_tenant_and_is_on_record_until_it_is_cleared(self, host, rented):
        host.stop_gate()
        host.stop(ALICE)
        host.hold(BOB)
        host.start_gate()
        host.let_go()
        rented.wait(3600)
        (device,) = report(1)
        assert device["incident"] == f"guest {BOB} opened it while it was assigned, with the data of {ALICE}"
        assert (device["tenant"], device["history"][0]["incident"]) == (ALICE, device["incident"])
        assert f'accel_scrub_incident{{address="{CARD}"}} 1' in metrics.render()
        assert (bool(host.refusal(BOB)), "other than its tenant" in host.refusal(ALICE)) == (True, True)
        assert [host.ask("cleared")["changed"] for _ in range(2)] == [True, False]
        assert (host.entry().incident, host.refusal(ALICE)) == (None, None)

    def test_it_outlasts_the_scrub(self, host):
        card = host.add()
        host.ask("enrolled", owner="libvirt")
        host.open_node("/dev/vfio/10", "dpdk")
        Keeper(CARD, None).look()
        assert not card.zeroed
        host.let_go()
        for _ in range(2):
            Keeper(CARD, None).look()
        assert (card.zeroed, host.entry().incident.startswith("process 4000 (dpdk) opened it")) == (True, True)

    def test_a_guest_that_gets_in_during_a_scrub_voids_it(self, host, tmp_path, monkeypatch):
        def intrude(*words, real=command.programs.run):
            host.hold(BOB)
            host.glance()
            host.let_go()
            return real(*words)

        host.add()
        host.ask("enrolled", owner="libvirt", steps=[step_that(tmp_path / "wipe", "true")])
        host.start_gate()
        monkeypatch.setattr(command.programs, "run", intrude)
        Keeper(CARD, None).look()
        (device,) = report(1)
        assert (device["state"], device["certificates"], BOB in device["incident"]) == ("dirty", [], True)

    def test_a_tenants_own_reboots_are_none(self, host, rented):
        for _ in range(3):
            host.stop(ALICE)
            host.start(ALICE)
            rented.look()
        # A QEMU that is ending has lost its command line before its descriptors.
        host.write("proc/4000/cmdline", b"")
        assert (rented.stands(), host.entry().incident) == (("assigned", ALICE, True), None)


class TestUnderSystemd:
    @pytest.fixture
    def told(self, host, monkeypatch):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as manager:
            manager.bind("")

            def start():
                monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
                gate = Gate(Systemd())
                gate.settle()
                gate.leave()

            yield start, lambda: socket.recv_fds(manager, 256, 1)[:2]

    def test_each_lock_goes_to_its_store_and_holds_there(self, host, told):
        start, next_message = told
        host.add()
        host.ask("enrolled", owner="libvirt")
        start()
        (_, listener), (message, lock) = next_message(), next_message()
        assert (message, host.is_locked()) == (b"FDSTORE=1\nFDPOLL=0\nFDNAME=group-10", True)
        for descriptor in (*listener, *lock):
            os.close(descriptor)

    def test_a_clean_device_is_scrubbed_again_after_the_service_was_stopped(self, host, told):
        card = host.add()
        host.ask("enrolled", owner="libvirt")
        Keeper(CARD, None).look()
        told[0]()
        assert host.entry().state == "clean"
        card.memory[:16] = SECRET
        host.ask("held")
        told[0]()
        assert host.entry().is_clean
        host.ask("unheld")
        assert [(each["state"], each["reason"]) for each in report(0)] == [("dirty", "the service was stopped")]
