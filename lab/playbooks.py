"""Runs the collection's playbooks as a user would."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from lab import warm

PROJECT = Path(__file__).parents[1]


@dataclass
class Run:
    status: int
    output: str

    def recap(self, host: str = "gpu01") -> dict[str, int]:
        line = re.search(rf"(?m)^{re.escape(host)} +: (ok=.*)$", self.output)
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line[1] if line else "")}


def ansible_environment(directory: Path, collections: Path = PROJECT) -> dict[str, str]:
    bytecode = Path(sys.prefix, "lab-bytecode", sys.implementation.cache_tag)
    bytecode.mkdir(parents=True, exist_ok=True)
    speedup = {"PYTHONPATH": str(PROJECT / "lab/speedup"), "ACCEL_LAB_BYTECODE": str(bytecode)}
    return {
        **os.environ,
        **speedup,
        "ACCEL_LAB_PYTHON": warm.controller_socket(**speedup),
        # An emulated login is slow, and so is decompression. The connection ends with the guest.
        "ANSIBLE_SSH_ARGS": f"-oControlMaster=auto -oControlPersist=30m -oSetEnv=ACCEL_LAB_PYTHON={warm.GUEST_SOCKET}",
        "ACCEL_LAB_DIR": str(directory),
        "ANSIBLE_CONFIG": str(PROJECT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(collections),
        "ANSIBLE_CALLBACK_PLUGINS": f"{PROJECT}/lab/speedup/callbacks:{collections}/callbacks",
        "ANSIBLE_NOCOLOR": "1",
    }


@contextmanager
def start_playbook(
    directory: Path, inventory: Path, name: str, *arguments: str, collections: Path = PROJECT
) -> Iterator[subprocess.Popen[str]]:
    """On leaving, the run and its modules are killed if they have not ended."""
    program = Path(sys.executable).with_name("ansible-playbook")
    with subprocess.Popen(
        [program, "-i", inventory, f"acme.accel.{name}", *arguments],
        env=ansible_environment(directory, collections),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _kill_tree(process.pid)


def _kill_tree(pid: int) -> None:
    """Ansible's workers start sessions of their own, so a signal to the process group would miss them."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.suspend()
        for child in parent.children():
            _kill_tree(child.pid)
        parent.kill()


def run_playbook(
    directory: Path,
    inventory: Path,
    name: str,
    *arguments: str,
    on_line: Callable[[str], None] | None = None,
    collections: Path = PROJECT,
) -> Run:
    lines = []
    with start_playbook(directory, inventory, name, *arguments, collections=collections) as process:
        assert process.stdout
        for line in process.stdout:
            lines.append(line)
            if on_line:
                on_line(line)
        run = Run(process.wait(), "".join(lines))
    with (directory / "ansible.log").open("a") as log:
        log.write(run.output)
    return run
