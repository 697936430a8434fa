"""Times the real service and counts its requests to real Placement, on an imitated host whose wipes take 2 s."""

import json
import random
import re
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

import psutil
import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import ledger
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import resolve
from lab.guest.nova_standin import Placement
from lab.placement import GATE, cloud, run_placement
from lab.processes import wait_until
from tests.support.host import imitate_host
from tests.support.service import running_service, step_that

WIPE, DEVICES, RUNS, TARGET, MINUTES = 2, 8, 5, 5, 2


def rent_and_stop(host: Any, placement: Placement, providers: dict[str, str]) -> list[str]:
    tenants = [str(uuid.uuid4()) for _ in providers]
    for (address, provider), tenant in zip(providers.items(), tenants, strict=True):
        wait_until(lambda address=address: ledger.read_entries()[address].offered, "it to open")  # type: ignore[misc]
        placement.claim(provider, tenant)
        host.define(tenant, address)
        with ledger.transaction() as entries:
            entries.save(entries.entries()[address].given_to(tenant, "by the benchmark", paths.boot_id()))
    time.sleep(3)
    return tenants


def seconds_to_open(host: Any, placement: Placement, providers: dict[str, str]) -> float:
    """From the deletion of stopped guests, which is the worst case, because no hook tells of it."""
    tenants = rent_and_stop(host, placement, providers)
    for tenant in tenants:
        host.undefine(tenant)
    time.sleep(1 + 2 * random.random())
    begun = time.perf_counter()
    for tenant in tenants:
        placement.release(tenant)
    for provider in providers.values():
        while placement.get(provider, "inventories")["PGPU"]["reserved"]:
            time.sleep(0.05)
    return time.perf_counter() - begun


def load(log: Path, service: int) -> str:
    def so_far() -> tuple[int, float]:
        processes = [psutil.Process(service), *psutil.Process(service).children()]
        requests = len(re.findall(r'"(?:GET|PUT) /', log.read_text()))
        return requests, sum(sum(each.cpu_times()[:2]) for each in processes)

    time.sleep(5)
    before = so_far()
    time.sleep(60 * MINUTES)
    requests, cpu = (after - earlier for after, earlier in zip(so_far(), before, strict=True))
    return f"{requests / MINUTES:.1f} requests a minute, and {cpu / MINUTES / 60:.1%} of one of the host's cores"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patches:
        directory = Path(name)
        with run_placement(directory) as placement:
            host, providers = imitate_host(directory / "host", patches), {}
            patches.setattr("logging.basicConfig", lambda **options: None)
            host.write(paths.CREDENTIAL, json.dumps({**resolve(cloud(placement, GATE)), "ca": None}))
            for address in (f"0000:{bus:02x}:00.0" for bus in range(1, DEVICES + 1)):
                host.add(address)
                spec = {"address": address, "resource_class": "PGPU", "one_time_use": "true"}
                providers[address] = placement.adopt("gpu01", spec)
            host.ask("enrolled", *providers, steps=[step_that(directory / "wipe", f"sleep {WIPE}")])
            with running_service(host) as service:
                first = dict([next(iter(providers.items()))])
                one = max(seconds_to_open(host, placement, first) for _ in range(RUNS))
                every = max(seconds_to_open(host, placement, providers) for _ in range(RUNS))
                idle = load(directory / "placement.log", service.pid)
                rent_and_stop(host, placement, providers)
                stopped = load(directory / "placement.log", service.pid)
    print(f"from losing the allocation to open, with a wipe of {WIPE} s; the worst of {RUNS}")
    print(f"one device: its wipe and {one - WIPE:.1f} s (target: at most {TARGET} s)")
    print(f"{DEVICES} at once: one wipe and {every - WIPE:.1f} s, which is {every / one:.1f} times as long as one")
    print(f"an idle host of {DEVICES} devices: {idle} (target: at most 4 requests)")
    print(f"with {DEVICES} stopped guests: {stopped} (target: at most 6 more for each)")


if __name__ == "__main__":
    main()
