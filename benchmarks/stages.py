"""Whether servers wait for one another: one, a hundred, and a hundred with a slow card and a dead one."""

import sys
from dataclasses import replace

from benchmarks.controller import Measured
from benchmarks.fleet import is_correct, simulated_fleet
from lab.redfish.machine import Machine
from lab.redfish.world import Delays

SERVERS, STAGE = 100, 120
BOOT_TIMEOUT = 20
SLOWER = 5


def last_finish(run: Measured, machines: list[Machine]) -> float:
    """Seconds from the command's start until the last of these servers' BMCs heard from it."""
    assert all(map(is_correct, machines)), run.output[-3000:]
    return float(max(machine.world.started + machine.world.journal[-1]["time"] for machine in machines) - run.begun)


def main(servers: int = SERVERS, stage: int = STAGE) -> None:
    delays = Delays(post=5, bmc_boot=2, card_boot=5, transfer=stage / 2, card_install=stage / 2, os_install=stage)
    with simulated_fleet(1, cards=1, delays=delays) as fleet:
        alone = fleet.provision(BOOT_TIMEOUT)
        last_finish(alone, fleet.machines)
    with simulated_fleet(servers, cards=1, delays=delays) as fleet:
        together = fleet.provision(BOOT_TIMEOUT)
        untroubled = last_finish(together, fleet.machines[2:])
        assert together.status == 0, together.output[-3000:]
    print(
        f"1 server: {alone.seconds:.0f} s; {servers}: {together.seconds:.0f} s, {together.cpu / servers:.2f} CPU s each"
    )
    print(f"{together.seconds / alone.seconds:.2f} times one server's time; the target is at most 1.25")

    with simulated_fleet(servers, cards=1, delays=delays) as fleet:
        slow, dead, *others = fleet.machines
        slow.world.delays = replace(delays, transfer=SLOWER * stage / 2, card_install=SLOWER * stage / 2)
        dead.world.set_fault("dpu0", "no_bmc")
        run = fleet.provision(BOOT_TIMEOUT)
        assert (run.recap(dead.server.name)["failed"], dead.server.progress) == (1, "SetupEntered")
        troubled = last_finish(run, others)
        print(
            f"with a slow card and a dead one: its server {last_finish(run, [slow]):.0f} s, the rest {troubled:.0f} s"
        )
    print(f"{troubled / untroubled:.2f} times their {untroubled:.0f} s without; the target is 1, to within a poll")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
