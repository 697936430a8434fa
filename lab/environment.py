"""The whole lab: simulated BMCs around a real guest, and Placement."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.guest.image import ensure_image
from lab.guest.machine import Guest
from lab.guest.nova_standin import Placement
from lab.placement import GATE, cloud, run_placement
from lab.playbooks import PROJECT, Run, run_playbook
from lab.redfish.machine import Machine, simulate

INVENTORY = PROJECT / "inventories/lab"


@dataclass
class Lab:
    directory: Path
    machine: Machine
    placement: Placement
    guest: Guest

    def playbook(self, name: str, *arguments: str, on_line: Callable[[str], None] | None = None) -> Run:
        return run_playbook(self.directory, INVENTORY, name, *arguments, on_line=on_line)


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
