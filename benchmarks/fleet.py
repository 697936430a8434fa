"""Many simulated servers, off and empty, for `provision` to bring up."""

import json
import resource
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.controller import Measured, measure
from lab.redfish.bluefield import BUNDLE_URL, BUNDLE_VERSION
from lab.redfish.boot import INSTALLER_URL
from lab.redfish.machine import Machine, simulate
from lab.redfish.world import Delays

FORKS = 200


@dataclass
class Fleet:
    directory: Path
    machines: list[Machine]

    def provision(self, boot_timeout: int, forks: int = FORKS) -> Measured:
        """An empty server waits out `boot_timeout` before its install."""
        hosts = {
            machine.server.name: {
                "accel_ready": {"host": "127.0.0.1", "port": machine.server.os.ssh_port},
                "accel_bmc": machine.bmcs[machine.server.name],
                "accel_nested": [
                    {"name": card.name, "bmc": machine.bmcs[card.name], "image": BUNDLE_URL, "version": BUNDLE_VERSION}
                    for card in machine.cards
                ],
            }
            for machine in self.machines
        }
        shared = {"accel_image": INSTALLER_URL, "accel_boot_timeout": boot_timeout}
        inventory = self.directory / "inventory.json"
        inventory.write_text(json.dumps({"accel_servers": {"hosts": hosts, "vars": shared}}))
        return measure(inventory, "acme.accel.provision", "--forks", str(forks), "-e", "accel_erase=*:os")

    def requests(self) -> int:
        return sum("method" in entry for machine in self.machines for entry in machine.world.journal)

    def forget(self) -> None:
        for machine in self.machines:
            machine.world.journal.clear()
            for name in machine.bmcs:
                machine.bmc(name).connections = 0


def is_correct(machine: Machine) -> bool:
    """Each card and then the server installed exactly once, and nothing left behind."""
    installs = [part for part, event in machine.world.events() if event == "installed"]
    return (
        sorted(installs[:-1]) == [card.name for card in machine.cards]
        and installs[-1:] == [machine.server.name]
        and {entry["health"] for entry in machine.world.journal if "health" in entry} == {"OK"}
        and machine.server.drive.image is None
        and not any(machine.bmc(name).sessions for name in machine.bmcs)
    )


@contextmanager
def simulated_fleet(servers: int, cards: int, delays: Delays | None = None) -> Iterator[Fleet]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        machines = [
            stack.enter_context(
                simulate(directory, f"gpu{number:04}", ["bluefield3"] * cards, delays=replace(delays or Delays()))
            )
            for number in range(servers)
        ]
        yield Fleet(directory, machines)
