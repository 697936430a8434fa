"""What a minute of waiting costs: the difference between short installs and long ones."""

from benchmarks.fleet import is_correct, simulated_fleet
from lab.redfish.world import Delays

SERVERS = 20
SHORT, LONG = 30, 150
BOOT_TIMEOUT = 10


def minutes_cpu_and_requests(stage: int) -> tuple[float, float, float]:
    delays = Delays(transfer=stage / 2, card_install=stage / 2, os_install=stage)
    with simulated_fleet(SERVERS, cards=1, delays=delays) as fleet:
        run = fleet.provision(BOOT_TIMEOUT)
        assert all(map(is_correct, fleet.machines)), run.output[-3000:]
        return run.seconds / 60, run.cpu / SERVERS, fleet.requests() / SERVERS


def main() -> None:
    short, long = minutes_cpu_and_requests(SHORT), minutes_cpu_and_requests(LONG)
    minutes, cpu, requests = (more - less for more, less in zip(long, short, strict=True))
    print(f"each server, for each minute that it waits: {cpu / minutes:.3f} CPU s, {requests / minutes:.0f} requests")


if __name__ == "__main__":
    main()
