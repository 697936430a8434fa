"""OpenStack Placement itself, on SQLite, without Keystone."""

import json
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.guest.nova_standin import Placement
from lab.processes import end, spawn

ADMIN = "admin"
GATE = "accel-gate"
# All that the scrub service may do. docs/scrub.md gives operators the same list.
GATE_POLICIES = [
    "placement:resource_providers:list",
    "placement:resource_providers:inventories:list",
    "placement:resource_providers:inventories:update",
    "placement:resource_providers:allocations:list",
    "placement:resource_providers:traits:list",
    "placement:allocations:list",
]

CONFIG = """\
[api]
auth_strategy = noauth2
[oslo_policy]
policy_file = {directory}/policy.yaml
[placement_database]
connection = sqlite:///{directory}/placement.db
sync_on_startup = true
sqlite_synchronous = false
"""


def cloud(placement: Placement, user: str = ADMIN) -> dict[str, Any]:
    """An entry for clouds.yaml. With no Keystone, the token is the user's name."""
    return {"auth_type": "admin_token", "auth": {"endpoint": placement.url, "token": user}}


@contextmanager
def run_placement(directory: Path) -> Iterator[Placement]:
    (directory / "placement.conf").write_text(CONFIG.format(directory=directory))
    policy = dict.fromkeys(GATE_POLICIES, f"rule:admin_or_service_api or user_id:{GATE}")
    (directory / "policy.yaml").write_text(json.dumps(policy))
    log = directory / "placement.log"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # One worker: with more, SQLite answers contended writes with errors that a real cloud never gives.
        options = ["--no-control-socket", "--timeout", "300", "--bind", f"fd://{listener.fileno()}"]
        process = spawn(
            [sys.executable, "-m", "gunicorn", *options, "placement.wsgi.api:application"],
            log,
            env={**os.environ, "OS_PLACEMENT_CONFIG_DIR": str(directory)},
            pass_fds=[listener.fileno()],
        )
    try:
        placement = Placement(url)
        try:
            placement.call("GET", "/")
        except OSError as error:
            raise LabError(f"Placement did not start. See {log}.") from error
        yield placement
    finally:
        end(process)
