"""A module in the lab's warm Python lives and dies as it would in one of its own."""

import signal
import sys
from contextlib import contextmanager
from subprocess import PIPE, Popen

import psutil
import pytest

from lab.playbooks import ansible_environment
from lab.processes import wait_until

SLEEPER = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
print(os.getpid(), flush=True)
time.sleep(60)
"""


@contextmanager
def piped(directory, script, **variables):
    environment = ansible_environment(directory) | variables
    with Popen(
        [sys.executable], cwd=directory, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True
    ) as python:
        python.stdin.write(script)
        python.stdin.close()
        yield python


def test_it_has_its_callers_streams_variables_and_directory_and_none_of_the_collection(tmp_path):
    script = """
import os, sys
print(os.environ["WORD"], os.getcwd(), "sushy" in sys.modules, "ansible_collections" in sys.modules)
raise ValueError("broken")
"""
    with piped(tmp_path, script, WORD="hello") as python:
        assert python.stdout.read() == f"hello {tmp_path} True False\n"
        assert python.stderr.read().endswith("ValueError: broken\n")
    assert python.returncode == 1


@pytest.mark.parametrize("variable", ["HOME", "ACCEL_LAB_PYTHON"], ids=["another home", "no server"])
def test_what_it_cannot_serve_runs_cold(tmp_path, variable):
    with piped(tmp_path, "import sys; print('sushy' in sys.modules)", **{variable: str(tmp_path)}) as python:
        assert python.stdout.read() == "False\n"


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGTERM, 7), (signal.SIGKILL, -9)], ids=["term", "kill"])
def test_a_signal_to_the_caller_ends_the_module(tmp_path, ending, status):
    with piped(tmp_path, SLEEPER) as python:
        pid = int(python.stdout.readline())
        assert pid != python.pid
        python.send_signal(ending)
        wait_until(lambda: not psutil.pid_exists(pid), "the module to end", timeout=20)
    assert python.returncode == status
