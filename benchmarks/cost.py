"""What a server costs the controller and its BMCs: `provision` against a playbook of community.general's modules."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

from benchmarks.controller import Measured, measure
from benchmarks.fleet import Fleet, is_correct, simulated_fleet
from lab.redfish.boot import INSTALLER_URL

SERVERS = 40
BOOT_TIMEOUT = 10
# It has community.general 11.4.2.
BUNDLE = "ansible==12.3.0"
# Ours is so much shorter that one slow spell of the machine would decide it.
REPEATS = 4
RUNS = ("first", "converged")


def install_baseline() -> Path:
    target = Path(sys.prefix, "baseline")
    install = ["pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", str(target), BUNDLE]
    subprocess.run([Path(sys.executable).with_name("uv"), *install], check=True)
    return target


def run_baseline(fleet: Fleet, collections: Path) -> Measured:
    """Its modules cannot install a BlueField, so a second server's BMC stands in for each card's."""
    hosts = [
        (name, {**bmc, "baseuri": bmc["address"].removeprefix("https://")})
        for machine in fleet.machines
        for name, bmc in machine.bmcs.items()
    ]
    dpus, servers = hosts[::2], hosts[1::2]
    for (dpu, _), (_, server) in zip(dpus, servers, strict=True):
        server["dpus"] = [dpu]
    shared = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "image": INSTALLER_URL}
    groups = {"all": {"vars": shared}, "dpus": {"hosts": dict(dpus)}, "servers": {"hosts": dict(servers)}}
    inventory = fleet.directory / "inventory.json"
    inventory.write_text(json.dumps(groups))
    playbook = Path(__file__).with_name("baseline.yml")
    return measure(inventory, playbook, "--forks", str(len(servers)), collections=collections)


def per_server(name: str, run: Measured, fleet: Fleet, servers: int) -> float:
    assert run.status == 0, run.output[-3000:]
    connections = sum(machine.bmc(name).connections for machine in fleet.machines for name in machine.bmcs)
    print(
        f"{name}: {run.cpu / servers:.2f} CPU s, {fleet.requests() / servers:.0f} requests"
        f" and {connections / servers:.1f} connections for each server"
    )
    return run.cpu / servers


def report_converged(fleet: Fleet) -> None:
    machines = fleet.machines
    requests = max(sum(entry["part"] == "dpu0" for entry in machine.world.journal) for machine in machines)
    writes = sum(len(machine.world.writes()) for machine in machines)
    print(f"converged: at most {requests} requests to a card's BMC and {writes} writes; the targets are 12 and 0")
    # One task reads the card, and three read its server.
    most = max(max(machine.bmc("dpu0").connections, machine.server.connections / 3) for machine in machines)
    print(f"converged: at most {most:g} connection to a BMC in a task; the target is 1")


def main(servers: int = SERVERS) -> None:
    collections, theirs = install_baseline(), {}
    ours: dict[str, list[float]] = {run: [] for run in RUNS}
    with simulated_fleet(2 * servers, cards=0) as fleet:
        for run in RUNS:
            fleet.forget()
            theirs[run] = per_server(f"baseline, {run}", run_baseline(fleet, collections), fleet, servers)
    for _ in range(REPEATS):
        with simulated_fleet(servers, cards=1) as fleet:
            for run in RUNS:
                fleet.forget()
                ours[run].append(per_server(f"provision, {run}", fleet.provision(BOOT_TIMEOUT), fleet, servers))
                assert run != "first" or all(map(is_correct, fleet.machines))
            report_converged(fleet)
    for run in RUNS:
        print(f"{run}: 1/{theirs[run] / mean(ours[run]):.1f} of the baseline's CPU; the target is at most 1/10")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
