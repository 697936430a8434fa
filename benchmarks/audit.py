"""Times the audit's reading of a small and of a large cloud from real Placement, against a bare client's."""

import argparse
import http.client
import json
import os
import random
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import psutil

from lab.guest.nova_standin import Placement
from lab.keystone import Keystone, run_keystone
from lab.playbooks import PROJECT

ADDRESSES = [f"0000:{0x18 + 0x12 * number:02X}:00.0" for number in range(8)]
TRAITS = ("COMPUTE_MANAGED_PCI_DEVICE", "OWNER_NOVA", "HW_PCI_ONE_TIME_USE")
ALLOCATED, FORKS = 3, 5
MOST_REPLAYED = 6000
ROLE = PROJECT / "ansible_collections/acme/accel/roles/audit"
PLAYBOOK = f"""\
- hosts: all
  gather_facts: false
  vars_files: [{ROLE}/vars/main.yml]
  tasks:
    - import_tasks: {ROLE}/tasks/placement.yml
      delegate_to: localhost
"""
# Not a task, which would be timed too.
CALLBACK = """\
import json
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    def v2_runner_on_ok(self, result):
        if "providers" in result.result:
            print("seen", json.dumps({each["name"]: each["used"] for each in result.result["providers"]}))
"""


@dataclass(frozen=True)
class Reading:
    devices: int
    requests: int
    wall: float
    bare_wall: float
    our_cpu: float
    placement_cpu: float
    keystone_cpu: float


def fill(database: Path, hosts: list[str]) -> dict[str, int]:
    """Straight into the tables, since the API would take minutes. Returns each device's allocated units."""
    used = {}
    with closing(sqlite3.connect(database)) as tables, tables:
        classes = dict(tables.execute("SELECT name, id FROM resource_classes"))
        traits = dict(tables.execute("SELECT name, id FROM traits"))

        def insert(table: str, **row: object) -> int | None:
            row["created_at"] = "2025-01-01 00:00:00"
            statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            return tables.execute(statement, [*row.values()]).lastrowid

        def provider(number: int, root: int, name: str, resource_class: str, *trait_names: str) -> None:
            place = {"root_provider_id": root, "parent_provider_id": None if number == root else root}
            insert("resource_providers", id=number, uuid=str(uuid.uuid4()), name=name, generation=1, **place)
            units = {"total": 1, "reserved": 0, "min_unit": 1, "max_unit": 1, "step_size": 1, "allocation_ratio": 1}
            insert("inventories", resource_provider_id=number, resource_class_id=classes[resource_class], **units)
            for trait in trait_names:
                insert("resource_provider_traits", resource_provider_id=number, trait_id=traits[trait])

        owner = {f"{kind}_id": insert(f"{kind}s", external_id="tenant") for kind in ("project", "user")}
        for position, host in enumerate(hosts):
            root = 1 + position * (1 + len(ADDRESSES))
            provider(root, root, f"{host}.example.org", "VCPU", "COMPUTE_NODE")
            for slot, address in enumerate(ADDRESSES):
                name, number, guest = f"{host}.example.org_{address}", root + 1 + slot, str(uuid.uuid4())
                provider(number, root, name, "PGPU", *TRAITS)
                used[name] = int(slot < ALLOCATED)
                if used[name]:
                    insert("consumers", uuid=guest, generation=1, **owner)
                    held = {"consumer_id": guest, "resource_class_id": classes["PGPU"], "used": 1}
                    insert("allocations", resource_provider_id=number, **held)
    return used


class NoMoves(BaseHTTPRequestHandler):
    """All that the audit asks of Nova."""

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"migrations": []}')

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


@contextmanager
def run_nova() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), NoMoves) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def cpu_of(application: str) -> float:
    processes = (each for each in psutil.Process().children(recursive=True) if application in str(each.cmdline()))
    return float(sum(sum(each.cpu_times()[:2]) for each in processes))


def cpu_of_ended_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def audit(directory: Path, hosts: list[str], cloud: dict[str, Any]) -> dict[str, int]:
    """The inventory has short names and Nova full ones, which is the most work."""
    variables = {"accel_cloud": "lab", "accel_devices": [{"name": "h100", "match": {"kind": "gpu"}}]}
    (directory / "hosts.json").write_text(json.dumps({"all": {"hosts": dict.fromkeys(hosts), "vars": variables}}))
    (directory / "clouds.yaml").write_text(json.dumps({"clouds": {"lab": cloud}}))
    (directory / "read.yml").write_text(PLAYBOOK)
    (directory / "callback_plugins").mkdir()
    (directory / "callback_plugins/seen.py").write_text(CALLBACK)
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), "-i", "hosts.json", f"--forks={FORKS}", "read.yml"],
        cwd=directory,
        env={
            **os.environ,
            "ANSIBLE_COLLECTIONS_PATH": str(PROJECT),
            "OS_CLIENT_CONFIG_FILE": str(directory / "clouds.yaml"),
        },
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return {name: used for line in re.findall(r"seen (\{.*\})", done.stdout) for name, used in json.loads(line).items()}


def replay(placement: Placement, token: str, paths: list[str]) -> float:
    """Seconds for all `paths`, reckoned from a sample where they are many."""
    sample = random.Random(0).sample(paths, min(len(paths), MOST_REPLAYED))
    headers = {"X-Auth-Token": token, "OpenStack-API-Version": "placement 1.37"}

    def get(path: str) -> None:
        with closing(http.client.HTTPConnection(placement.url.removeprefix("http://"))) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.read()
            assert response.status == 200

    begun = time.perf_counter()
    with ThreadPoolExecutor(FORKS) as pool:
        list(pool.map(get, sample))
    return (time.perf_counter() - begun) * len(paths) / len(sample)


def measure(keystone: Keystone, nova: str, directory: Path, size: int) -> Reading:
    hosts = [f"gpu{number:04}" for number in range(size)]
    with keystone.run_placement(directory) as placement, (directory / "placement.log").open() as log:
        expected = fill(directory / "placement.db", hosts)
        cloud = {**keystone.cloud(), "placement_endpoint_override": placement.url, "compute_endpoint_override": nova}
        log.read()

        def clocks() -> list[float]:
            return [time.perf_counter(), cpu_of_ended_children(), cpu_of("placement.wsgi"), cpu_of("lab.keystone")]

        before = clocks()
        seen = audit(directory, hosts, cloud)
        wall, *cpu = (now - then for now, then in zip(clocks(), before, strict=True))
        assert seen == expected
        paths = re.findall(r'"GET (/\S+)" status', log.read())
        return Reading(len(expected), len(paths), wall, replay(placement, keystone.token(), paths), *cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000], metavar="HOSTS")
    sizes, per_device = parser.parse_args().sizes, []
    with tempfile.TemporaryDirectory() as temporary, run_keystone(Path(temporary)) as keystone, run_nova() as nova:
        for size in sizes:
            read = measure(keystone, nova, Path(tempfile.mkdtemp(dir=temporary)), size)
            per_device.append(read.wall / read.devices)
            print(
                f"{size:,} hosts, all {read.devices:,} devices seen: {1000 * per_device[-1]:.1f} ms "
                f"and {read.requests / read.devices:.2f} requests a device\n"
                f"  CPU: controller {read.our_cpu:.1f} s, Placement {read.placement_cpu:.1f} s: "
                f"{read.our_cpu / read.placement_cpu:.2f} times (Keystone {read.keystone_cpu:.1f} s)\n"
                f"  wall: audit {read.wall:.1f} s, bare client {read.bare_wall:.1f} s: "
                f"{read.wall / read.bare_wall:.2f} times",
                flush=True,
            )
    print(f"time a device at {sizes[-1]:,} hosts is {per_device[-1] / per_device[0]:.2f} times that at {sizes[0]:,}")


if __name__ == "__main__":
    main()
