"""Drives lab.nova.services, and puts Nova's API on loopback."""

import json
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.playbooks import PROJECT
from lab.processes import end, spawn, wait_until

IMAGE = "155d900f-4e14-4e4c-a73d-069cbf4541e6"
# Called with "start", "stop" or "undefine", the host, and the domain's XML. What it returns refuses a start.
Libvirt = Callable[[str, str, str], str | None]


class Nova:
    url: str

    def __init__(self, connection: Any) -> None:
        self._connection, self._lock = connection, threading.RLock()
        self._libvirt: Libvirt = lambda *_: None

    def ask(self, name: str, *arguments: Any) -> Any:
        with self._lock:
            self._connection.send((name, arguments))
            while True:
                kind, value = self._connection.recv()
                if kind == "error":
                    raise LabError(value)
                if kind == "answer":
                    return value
                self._connection.send(self._libvirt(*value))

    def begin(self, placement_url: str, libvirt: Libvirt, token: str | None = None) -> None:
        """With empty databases, and no compute host. `token` is for a cloud with Keystone and Cyborg."""
        self._libvirt = lambda *_: None
        self.ask("begin", placement_url, token)
        self._libvirt = libvirt

    def call(self, method: str, path: str, body: Any = None) -> Any:
        status, text = self.ask("request", method, path, None if body is None else json.dumps(body), "2.94")
        if status >= 400:
            raise LabError(f"Nova answered {method} {path} with HTTP {status}: {text}")
        return json.loads(text or "null")

    def flavor(self, name: str, extra_specs: dict[str, str]) -> str:
        self.call("POST", "/flavors", {"flavor": {"id": name, "name": name, "ram": 512, "vcpus": 1, "disk": 1}})
        if extra_specs:
            self.call("POST", f"/flavors/{name}/os-extra_specs", {"extra_specs": extra_specs})
        return name

    def server(self, uuid: str) -> dict[str, Any]:
        """Once it has no task."""
        deadline = time.monotonic() + 60
        while True:
            server = dict(self.call("GET", f"/servers/{uuid}")["server"])
            if server["status"] != "BUILD" and not server["OS-EXT-STS:task_state"]:
                self.ask("pause", 0.05)
                return server
            if time.monotonic() > deadline:
                raise LabError(f"Server {uuid} stays in {server['status']}.")
            self.ask("pause", 0.05)
            # Cyborg may be waiting to tell Nova of a bind.
            time.sleep(0.01)

    def boot(self, flavor: str, **options: Any) -> dict[str, Any]:
        body = {"name": "guest", "imageRef": IMAGE, "flavorRef": flavor, "networks": "none", **options}
        return self.server(self.call("POST", "/servers", {"server": body})["server"]["id"])

    def act(self, server: dict[str, Any], action: str, argument: Any = None) -> dict[str, Any]:
        self.call("POST", f"/servers/{server['id']}/action", {action: argument})
        return self.server(server["id"])

    def delete(self, server: dict[str, Any]) -> None:
        self.call("DELETE", f"/servers/{server['id']}")

    def await_deletion(self, server: dict[str, Any]) -> None:
        """With Cyborg, Nova answers before it has done what was asked."""

        def is_gone() -> bool:
            self.ask("pause", 0.1)
            return bool(self.ask("request", "GET", f"/servers/{server['id']}", None, "2.94")[0] == 404)

        wait_until(is_gone, "a deletion", interval=0.01)
        self.ask("pause", 0.3)


def _handler(nova: Nova) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            version = self.headers.get("OpenStack-API-Version", "compute 2.1").split()[1]
            status, text = nova.ask("request", self.command, self.path.removeprefix("/v2.1"), body or None, version)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(text.encode())

        do_DELETE = do_GET = do_POST = do_PUT = forward  # noqa: N815

        def log_message(self, *_: Any) -> None:
            pass

    return Handler


@contextmanager
def run_nova(directory: Path) -> Iterator[Nova]:
    ours, theirs = multiprocessing.Pipe()
    command = [sys.executable, "-m", "lab.nova.services", str(theirs.fileno())]
    process = spawn(command, directory / "nova.log", cwd=PROJECT, pass_fds=[theirs.fileno()])
    theirs.close()
    nova = Nova(ours)
    with HTTPServer(("127.0.0.1", 0), _handler(nova)) as server:
        nova.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield nova
        finally:
            server.shutdown()
            end(process)
