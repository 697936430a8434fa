"""The lab keeps to loopback, and leaves nothing behind."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from lab import background
from lab.guest.image import ensure_image
from lab.playbooks import PROJECT
from lab.processes import wait_until
from tests.support.services import call

# A lab whose guest is booting.
RUN_LAB = """
import pathlib, signal, sys, time
from lab.environment import run_lab
signal.signal(signal.SIGINT, signal.default_int_handler)
with run_lab(pathlib.Path(sys.argv[1])) as lab:
    lab.guest.start()
    print(flush=True)
    time.sleep(600)
"""


def listeners(processes):
    found = set()
    for process in processes:
        try:
            found |= {each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN}
        except psutil.NoSuchProcess:
            continue
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_it_listens_on_loopback_and_nothing_outlives_it(tmp_path, ending):
    ensure_image()
    with subprocess.Popen([sys.executable, "-c", RUN_LAB, tmp_path], cwd=PROJECT, stdout=subprocess.PIPE) as lab:
        try:
            lab.stdout.readline()
            parent = psutil.Process(lab.pid)
            processes = [parent, *parent.children(recursive=True)]
            # Three BMCs, Placement, and SSH to the guest.
            wait_until(lambda: len(listeners(processes)) == 5, "every listener")
            assert {address.ip for address in listeners(processes)} == {"127.0.0.1"}
        finally:
            lab.send_signal(ending)
    assert wait_until(lambda: all(map(is_gone, processes)), "its processes to end", timeout=60)


def test_up_a_fault_on_request_and_down(tmp_path):
    def lab(*arguments):
        environment = {**os.environ, "ACCEL_LAB_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-m", "lab", *arguments], cwd=PROJECT, env=environment).returncode

    try:
        assert [lab("up"), lab("up"), lab("fault", "gpu01", "typo"), lab("delay", "post", "1")] == [0, 0, 1, 0]
        bmc = json.loads((tmp_path / "lab.json").read_text())["bmcs"]["gpu01"]
        assert len(call("bmc_info", **bmc)["devices"]) == 2
        assert lab("fault", "gpu01", "hide_cards") == 0
        wait_until(lambda: call("bmc_info", **bmc)["devices"] == [], "the fault")
    finally:
        assert lab("down") == 0
    assert not background.is_up(tmp_path)
    assert '"method": "GET"' in (tmp_path / "gpu01-redfish.log").read_text()
