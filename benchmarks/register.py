"""Times the registration of 8 devices by device_providers, against the same work with the `openstack` command."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from lab.keystone import run_keystone

ADDRESSES = [f"0000:{0x18 + 0x12 * number:02x}:00.0" for number in range(8)]
MODULE = "ansible_collections.acme.accel.plugins.modules.device_providers"
RUNS, TARGET = 3, 20
BIN = Path(sys.executable).parent


def run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, check=True, capture_output=True, text=True).stdout


def with_the_module(hypervisor: str) -> None:
    """As Ansible starts it, in a Python of its own."""
    devices = [{"address": address, "resource_class": "PGPU"} for address in ADDRESSES]
    options = {"ANSIBLE_MODULE_ARGS": {"cloud": "lab", "hypervisor": hypervisor, "devices": devices}}
    assert json.loads(run(sys.executable, "-m", MODULE, stdin=json.dumps(options)))["changed"]


def with_commands(hypervisor: str) -> None:
    """Find the node, see what it has, and for each device make a provider, close it and read that back."""

    def provider(*arguments: str) -> str:
        options = ["--os-cloud", "lab", "--os-placement-api-version", "1.37"]
        return run(BIN / "openstack", *options, "resource", "provider", *arguments, "--format", "value").strip()

    root = provider("list", "--name", hypervisor, "--column", "uuid")
    provider("list", "--in-tree", root)
    for address in ADDRESSES:
        uuid = provider("create", f"{hypervisor}_{address.upper()}", "--parent-provider", root, "--column", "uuid")
        provider(
            "inventory", "set", uuid, *(f"--resource=PGPU:{field}=1" for field in ("total", "max_unit", "reserved"))
        )
        assert provider("inventory", "list", uuid, "--column", "reserved") == "1"


def main() -> None:
    ways: dict[str, Callable[[str], None]] = {"module": with_the_module, "commands": with_commands}
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    with tempfile.TemporaryDirectory() as temporary, run_keystone(Path(temporary)) as keystone:
        directory = Path(temporary)
        (directory / "clouds.yaml").write_text(json.dumps({"clouds": {"lab": keystone.cloud()}}))
        os.environ["OS_CLIENT_CONFIG_FILE"] = str(directory / "clouds.yaml")
        with keystone.run_placement(directory) as placement:
            keystone.publish("placement", placement.url)
            for number in range(RUNS):
                for name, way in ways.items():
                    placement.ensure(f"{name}{number}")
                    begun = time.perf_counter()
                    way(f"{name}{number}")
                    seconds[name].append(time.perf_counter() - begun)
    ours, theirs = (statistics.median(seconds[name]) for name in ways)
    print(f"8 devices, medians of {RUNS}: device_providers {ours:.2f} s, `openstack resource provider` {theirs:.1f} s")
    print(f"{theirs / ours:.1f} times quicker; the target is at least {TARGET}")


if __name__ == "__main__":
    main()
