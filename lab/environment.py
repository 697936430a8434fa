"""The whole lab: simulated BMCs around a real guest, and Placement."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.guest.image import ensure_image
from lab.guest.machine import Guest
from lab.guest.nova_standin import Placement
from lab.placement import GATE, cloud, run_placement
from lab.redfish.machine import Machine, simulate

PROJECT = Path(__file__).parents[1]
INVENTORY = PROJECT / "inventories/lab"


def ansible_environment(directory: Path) -> dict[str, str]:
    return {
        **os.environ,
        "ACCEL_LAB_DIR": str(directory),
        "ANSIBLE_CONFIG": str(PROJECT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(PROJECT),
        "ANSIBLE_NOCOLOR": "1",
    }


def playbook_command(playbook: str, inventory: Path, *arguments: str) -> list[str]:
    program = Path(sys.executable).with_name("ansible-playbook")
    return [str(program), "-i", str(inventory), f"acme.accel.{playbook}", *arguments]


@dataclass
class Lab:
    directory: Path
    machine: Machine
    placement: Placement
    guest: Guest

    def playbook(self, name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            playbook_command(name, INVENTORY, *arguments),
            env=ansible_environment(self.directory),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


@contextmanager
def run_lab(directory: Path) -> Iterator[Lab]:
    """Yield the lab with its server off. Its files stay in `directory`."""
    image = ensure_image()
    with run_placement(directory) as placement:
        guest = Guest(directory, image, placement.url)
        with simulate(directory, os=guest) as machine:
            description = {
                "bmcs": machine.bmcs,
                "cloud": cloud(placement),
                "scrub_cloud": cloud(placement, GATE),
                "ssh_port": guest.ssh_port,
                "ssh_options": shlex.join(guest.shell.options()),
            }
            (directory / "lab.json").write_text(json.dumps(description, indent=2))
            yield Lab(directory, machine, placement, guest)
