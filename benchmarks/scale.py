"""Whether a server costs as much among a thousand as among a hundred."""

import sys

from benchmarks.fleet import FORKS, is_correct, simulated_fleet
from lab.redfish.world import Delays

FEW, MANY = 100, 1000
CARDS = 2
BOOT_TIMEOUT = 20
LONG_TRANSFER = 90


def cpu_per_server(servers: int) -> float:
    with simulated_fleet(servers, CARDS) as fleet:
        run = fleet.provision(BOOT_TIMEOUT)
        correct = sum(map(is_correct, fleet.machines))
    print(
        f"{servers} servers with {CARDS} cards, {FORKS} forks: {correct} correct, {run.seconds:.0f} s,"
        f" {run.peak_pss / 1e9:.2f} GB (PSS), {run.cpu / servers:.2f} CPU s each"
    )
    assert (run.status, correct) == (0, servers), run.output[-3000:]
    return run.cpu / servers


def memory_with_every_fork_waiting() -> int:
    """With short stages the controller cannot keep all its forks busy. With real ones it does."""
    with simulated_fleet(FORKS, CARDS, Delays(transfer=LONG_TRANSFER)) as fleet:
        for machine in fleet.machines:
            machine.server.has_os = True
        return fleet.provision(BOOT_TIMEOUT).peak_pss


def main(few: int = FEW, many: int = MANY) -> None:
    among_few = cpu_per_server(few)
    print(f"{cpu_per_server(many) / among_few:.2f} times the CPU for each; the targets are 1.3 at most, and under 3 GB")
    print(f"with all {FORKS} forks waiting on cards at once: {memory_with_every_fork_waiting() / 1e9:.2f} GB (PSS)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
