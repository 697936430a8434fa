"""Ironic itself, on SQLite and without Keystone. Its nodes are the simulator's servers, or fake hardware."""

import os
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests

from lab.errors import LabError
from lab.processes import free_port, spawn, wait_until

CONFIG = """\
[DEFAULT]
auth_strategy = noauth
rpc_transport = none
host = localhost
my_ip = 127.0.0.1
state_path = {directory}
tempdir = {directory}
enabled_hardware_types = fake-hardware,redfish
enabled_boot_interfaces = fake,redfish-virtual-media
enabled_deploy_interfaces = fake,direct
enabled_management_interfaces = fake,redfish
enabled_power_interfaces = fake,redfish
enabled_inspect_interfaces = no-inspect
enabled_bios_interfaces = no-bios
enabled_vendor_interfaces = no-vendor
enabled_network_interfaces = noop
default_network_interface = noop
[api]
host_ip = 127.0.0.1
port = {port}
[json_rpc]
host_ip = 127.0.0.1
port = {rpc_port}
[database]
connection = sqlite:///{directory}/ironic.db
sqlite_synchronous = false
[dhcp]
dhcp_provider = none
[conductor]
automated_clean = false
# Often enough that Ironic would undo any power change of ours within a test.
sync_power_state_interval = 2
[redfish]
# Each takes half a minute if a test's BMC has just gone, and no node is synced meanwhile.
connection_attempts = 1
[deploy]
http_root = {directory}/http
http_url = http://127.0.0.1:{port}
[pxe]
tftp_root = {directory}/tftp
[oslo_concurrency]
lock_path = {directory}
"""


class Ironic:
    def __init__(self, url: str, database: Path) -> None:
        self.url, self.database = url, database
        self.cloud = {"auth_type": "none", "auth": {"endpoint": url}}

    def call(self, method: str, path: str, body: Any = None) -> Any:
        def unless_locked() -> list[requests.Response]:
            headers = {"X-OpenStack-Ironic-API-Version": "latest"}
            response = requests.request(method, f"{self.url}/v1{path}", json=body, headers=headers, timeout=60)
            return [] if response.status_code == 409 else [response]

        (response,) = wait_until(unless_locked, f"Ironic to take {method} {path}", timeout=30)
        if not response.ok:
            raise LabError(f"Ironic answered {method} {path} with {response.status_code}: {response.text}")
        return response.json() if response.content else None

    def is_ready(self) -> bool:
        with suppress(requests.ConnectionError, LabError):
            return bool(self.call("GET", "/drivers")["drivers"])
        return False

    def node(self, name: str) -> dict[str, Any]:
        return dict(self.call("GET", f"/nodes/{name}"))

    def enrol(self, name: str, bmc: Mapping[str, str] | None = None, **fields: Any) -> None:
        """Without a BMC, as fake hardware, which is all that can be deployed here."""
        node = {"name": name, "driver": "redfish" if bmc else "fake-hardware", "driver_info": {}, **fields}
        if bmc:
            login = {f"redfish_{key}": bmc[key] for key in ("address", "username", "password")}
            node["driver_info"] = {**login, "redfish_verify_ca": bmc["ca_path"], **node["driver_info"]}
        self.call("POST", "/nodes", node)

    def move(self, name: str, *verbs: str) -> None:
        for verb in verbs:
            self.call("PUT", f"/nodes/{name}/states/provision", {"target": verb})
            self.settle(name)

    def power(self, name: str, target: str) -> None:
        self.call("PUT", f"/nodes/{name}/states/power", {"target": target})
        self.settle(name)

    def settle(self, name: str) -> None:
        busy = ("target_provision_state", "target_power_state", "reservation")
        wait_until(lambda: not any(map(self.node(name).get, busy)), f"{name} to settle")

    def edit(self, name: str, path: str, value: Any) -> None:
        self.call("PATCH", f"/nodes/{name}", [{"op": "add", "path": path, "value": value}])


@contextmanager
def run_ironic(directory: Path) -> Iterator[Ironic]:
    port, config, log = free_port(), directory / "ironic.conf", directory / "ironic.log"
    config.write_text(CONFIG.format(directory=directory, port=port, rpc_port=free_port()))
    programs = Path(sys.executable).parent
    if spawn([programs / "ironic-dbsync", "--config-file", config, "create_schema"], log).wait():
        raise LabError(f"Ironic could not make its database. See {log}.")
    process = spawn([programs / "ironic", "--config-file", config], log)
    try:
        ironic = Ironic(f"http://127.0.0.1:{port}", directory / "ironic.db")
        wait_until(ironic.is_ready, f"Ironic, whose log is {log}", interval=0.3)
        yield ironic
    finally:
        # Its worker too, which would first see each retry through.
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
