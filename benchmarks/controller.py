"""Runs a playbook with none of the lab's speedups, and measures the whole tree of processes."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from lab.playbooks import PROJECT, Run

SAMPLE_EVERY = 2.0


@dataclass
class Measured(Run):
    begun: float
    """By `time.monotonic`."""
    seconds: float
    cpu: float
    peak_pss: int


def _shares(pid: int) -> Iterator[int]:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                yield process.memory_full_info().pss


def measure(inventory: Path, playbook: str | Path, *arguments: str, collections: Path = PROJECT) -> Measured:
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")},
        "ANSIBLE_CONFIG": str(PROJECT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(collections),
        "ANSIBLE_NOCOLOR": "1",
    }
    command = [str(Path(sys.executable).with_name("ansible-playbook")), "-i", str(inventory), str(playbook), *arguments]
    log, ended, samples = inventory.with_suffix(".log"), threading.Event(), [0]

    def sample() -> None:
        while not ended.wait(SAMPLE_EVERY):
            samples.append(sum(_shares(process.pid)))

    begun = time.monotonic()
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process,
    ):
        threading.Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
    return Measured(
        status=os.waitstatus_to_exitcode(status),
        output=log.read_text(),
        begun=begun,
        seconds=time.monotonic() - begun,
        cpu=usage.ru_utime + usage.ru_stime,
        peak_pss=max(samples),
    )
