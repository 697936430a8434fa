"""The service's own processes."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import metrics, retirement, schedule, service, workers
from ansible_collections.acme.accel.plugins.module_utils.waiting import wait_for
from tests.support.host import CARD, OTHER_CARD
from tests.support.service import running_service, step_that

PATIENCE = 40


@pytest.fixture
def enrol(host, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "TICK", 0.02)
    monkeypatch.setattr(workers, "RESTART_PAUSE", 0)

    def with_step(address, body):
        host.add(address)
        host.ask("enrolled", address, owner="libvirt", steps=[step_that(tmp_path / address, f"cd {tmp_path}; {body}")])

    return with_step


def opens(host, address=CARD):
    return wait_for(lambda: host.entry(address).offered, PATIENCE)


def test_devices_scrub_side_by_side(host, enrol, tmp_path):
    enrol(CARD, "touch first; until [ -e second ]; do sleep 0.1; done")
    enrol(OTHER_CARD, "touch second; until [ -e first ]; do sleep 0.1; done")
    with running_service(host, tmp_path):
        assert (opens(host), opens(host, OTHER_CARD)) == (True, True)
        file = tmp_path / metrics.FILE
        assert wait_for(lambda: file.exists() and file.read_text().count('state="clean"} 1') == 2, PATIENCE)


def test_a_device_that_is_decommissioned_loses_its_worker_and_the_others_keep_theirs(host, enrol):
    enrol(CARD, "true")
    enrol(OTHER_CARD, "true")
    with running_service(host) as process:
        assert (opens(host), opens(host, OTHER_CARD)) == (True, True)
        host.ask("held")
        retirement.forget([CARD], check_mode=False)
        assert wait_for(lambda: len(psutil.Process(process.pid).children()) == 2, PATIENCE)


def test_what_a_killed_worker_had_started_is_ended_before_the_next_scrub(host, enrol, tmp_path):
    enrol(CARD, "[ -e pids ] || { sleep 50 & echo $PPID $! > new; mv new pids; wait; }")
    with running_service(host):
        assert wait_for((tmp_path / "pids").exists, PATIENCE)
        worker, straggler = map(int, (tmp_path / "pids").read_text().split())
        os.kill(worker, signal.SIGKILL)
        assert opens(host)
        stat = Path(f"/proc/{straggler}/stat")
        assert not stat.exists() or ") Z " in stat.read_text()


def test_an_upgrade_waits_for_a_long_scrub_and_the_other_devices_are_kept_meanwhile(host, enrol, tmp_path):
    enrol(CARD, "touch begun; until [ -e go ]; do sleep 0.1; done")
    enrol(OTHER_CARD, "true")
    with running_service(host) as process:
        try:
            assert (opens(host, OTHER_CARD), wait_for((tmp_path / "begun").exists, PATIENCE)) == (True, True)
            host.write(paths.UNIT, "new")
            process.join(0.5)
            host.ask("held", OTHER_CARD)
            assert wait_for(lambda: not host.entry(OTHER_CARD).offered, 10)
        finally:
            (tmp_path / "go").touch()
        process.join(PATIENCE)
        assert (process.exitcode, host.entry().state) == (0, "clean")


def test_after_a_wake_only_a_device_that_waits_is_looked_at_again_and_again(host, enrol, tmp_path, monkeypatch):
    def counted(self, routine, look=workers.Keeper.look):
        look(self, routine)
        with (tmp_path / "looks").open("a") as file:
            file.write(f"{self._address}\n")

    def looks(address):
        return (tmp_path / "looks").read_text().count(address)

    monkeypatch.setattr(workers.Keeper, "look", counted)
    monkeypatch.setattr(schedule, "EAGER_INTERVAL", 0)
    monkeypatch.setattr(schedule, "IDLE_INTERVAL", 3600)
    enrol(CARD, "true")
    enrol(OTHER_CARD, "true")
    (tmp_path / OTHER_CARD).unlink()
    (tmp_path / "looks").touch()
    with running_service(host):
        assert opens(host)
        paths.wake_service()
        assert wait_for(lambda: looks(OTHER_CARD) > 20, PATIENCE)
    assert looks(CARD) <= 4


@pytest.mark.parametrize("answers", [["yes"], ["no", "yes"]], ids=["before its start", "while it runs"])
def test_it_has_systemd_reload_a_changed_unit_and_ends(host, monkeypatch, answers):
    stale = iter(answers)
    host.programs["systemctl"] = lambda action, *_: next(stale) if action == "show" else ""
    monkeypatch.setattr(service.journal, "set_up", lambda: None)
    monkeypatch.setattr(service.Gate, "serve", lambda *_: host.write(paths.UNIT, "new"))
    service.serve(None)
    assert (host.ran[-1], paths.UNIT.exists()) == (("systemctl", "daemon-reload"), len(answers) == 2)
