"""OpenStack Placement itself, on SQLite. It has no Keystone unless lab.keystone starts it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lab.errors import LabError
from lab.guest.nova_standin import Placement
from lab.wsgi import serve

ADMIN = "admin"
SERVICE = "service"
GATE = "accel-gate"
GATE_ROLE = "accel_gate"
# All that the scrub service may do. docs/credential.md gives operators the same list.
GATE_POLICIES = [
    "placement:resource_providers:list",
    "placement:resource_providers:inventories:list",
    "placement:resource_providers:inventories:update",
    "placement:resource_providers:allocations:list",
    "placement:resource_providers:traits:list",
    "placement:allocations:list",
]

NO_KEYSTONE = "[api]\nauth_strategy = noauth2"
CONFIG = """\
{authentication}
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
def run_placement(directory: Path, authentication: str = NO_KEYSTONE, prefix: str = "") -> Iterator[Placement]:
    (directory / "placement.conf").write_text(CONFIG.format(directory=directory, authentication=authentication))
    gate = f"user_id:{GATE}" if authentication == NO_KEYSTONE else f"role:{GATE_ROLE}"
    policy = dict.fromkeys(GATE_POLICIES, f"rule:admin_or_service_api or {gate}")
    if authentication == NO_KEYSTONE:
        policy["service_api"] = f"role:service or user_id:{SERVICE}"
        policy["admin_or_service_api"] = "role:admin or rule:service_api"
    (directory / "policy.yaml").write_text(json.dumps(policy))
    log = directory / "placement.log"
    with serve(
        "placement.wsgi.api:application", log, OS_PLACEMENT_CONFIG_DIR=str(directory), SCRIPT_NAME=prefix
    ) as url:
        placement = Placement(url + prefix)
        try:
            placement.call("GET", "/")
        except OSError as error:
            raise LabError(f"Placement did not start. See {log}.") from error
        yield placement
