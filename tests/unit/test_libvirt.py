"""The proof that libvirt calls the hook, wherever libvirt runs."""

import os

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import hook
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt import libvirt_daemon
from tests.support.host import CARD, OTHER_CARD

RELOAD = libvirt_daemon.reload


@pytest.fixture
def look(host):
    keepers = []
    for address in (CARD, OTHER_CARD):
        host.add(address)
        host.ask("enrolled", address, owner="libvirt")
        keepers.append(Keeper(address, None))

    def offered():
        for keeper in keepers:
            keeper.look()
        return {host.entry(address).offered for address in (CARD, OTHER_CARD)}

    return offered


@pytest.mark.parametrize("daemon", ["libvirtd", "virtqemud"])
def test_one_proof_serves_until_libvirt_restarts(host, look, daemon):
    host.restart_libvirt(daemon)
    assert (look(), look(), host.probes) == ({True}, {True}, 1)
    host.restart_libvirt(daemon)
    host.calls_hook = False
    assert (look(), look(), host.ran.count(("reload libvirt",))) == ({False}, {False}, 1)
    host.calls_hook = True
    assert look() == {True}


def test_an_idle_libvirt_is_not_woken_to_be_asked_again(host, look):
    look()
    libvirt_daemon.PID_FILE.unlink()
    assert (look(), host.probes) == ({True}, 1)


def test_a_hook_that_sees_a_containers_own_files_proves_nothing(host, look, monkeypatch, tmp_path):
    def in_container(*arguments, handle=hook.handle):
        with monkeypatch.context() as container:
            container.setattr(paths, "MANAGED", tmp_path)
            handle(*arguments)

    monkeypatch.setattr(hook, "handle", in_container)
    assert (look(), "sees other files" in host.entry().waiting) == ({False}, True)


def test_virsh_is_the_containers_where_the_host_has_none(host):
    assert libvirt_daemon.virsh()[:5] == ("nsenter", "--mount", "--root", f"--target={host.libvirt_pid}", "virsh")
    host.programs["virsh"] = None
    assert libvirt_daemon.virsh()[0] == "virsh"


def test_only_libvirt_is_told_to_reload(host, monkeypatch):
    signalled = []
    monkeypatch.setattr(os, "kill", lambda pid, signal: signalled.append(pid))
    host.restart_libvirt("virtqemud")
    RELOAD()
    host.restart_libvirt("postgres")
    RELOAD()
    assert (signalled, libvirt_daemon.is_installed()) == ([host.libvirt_pid - 1], False)
