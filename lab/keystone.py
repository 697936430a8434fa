"""OpenStack Keystone itself, on SQLite, and Placement behind it."""

import json
import multiprocessing
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from keystoneauth1 import exceptions, identity, session

from lab.errors import LabError
from lab.guest.nova_standin import Placement
from lab.placement import ADMIN, GATE, GATE_ROLE, run_placement
from lab.wsgi import serve

REGION = "RegionOne"
ENDPOINT_ROLE = "endpoint_reader"
CONFIG = """\
[cache]
backend = dogpile.cache.memory
[database]
connection = sqlite:///{directory}/keystone.db
sqlite_synchronous = false
[fernet_tokens]
key_repository = {directory}/fernet
[fernet_receipts]
key_repository = {directory}/fernet
[credential]
key_repository = {directory}/fernet
[identity]
password_hash_rounds = 4
[oslo_policy]
policy_file = {directory}/policy.yaml
[oslo_messaging_notifications]
driver = noop
transport_url = fake://
"""


class AdminsPlacement(Placement):
    """Nova's stand-in, with a real token."""

    def __init__(self, url: str, admin: session.Session) -> None:
        super().__init__(url)
        self._admin = admin

    def call(self, method: str, path: str, body: Any = None) -> Any:
        headers = {"OpenStack-API-Version": "placement 1.37"}
        response = self._admin.request(self.url + path, method, json=body, headers=headers)
        return response.json() if response.content else None


class Keystone:
    def __init__(self, url: str, admin_password: str) -> None:
        self.url = url
        self.passwords = {ADMIN: admin_password}
        self._admin = session.Session(identity.V3Password(**self._login(ADMIN)), timeout=120)

    def _login(self, user: str) -> dict[str, Any]:
        scope = {"project_name": ADMIN, "project_domain_id": "default", "user_domain_id": "default"}
        return {"auth_url": f"{self.url}/v3", "username": user, "password": self.passwords[user], **scope}

    def cloud(self, user: str = ADMIN) -> dict[str, Any]:
        """An entry for clouds.yaml, with the URL that has no version, as most have."""
        return {"auth": {**self._login(user), "auth_url": self.url}, "region_name": REGION}

    def login_lines(self, user: str = ADMIN) -> str:
        """For a section of a service's settings."""
        return "\n".join(f"{key} = {value}" for key, value in {"auth_type": "v3password", **self._login(user)}.items())

    def token(self) -> str:
        return str(self._admin.get_token())

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = self._admin.request(f"{self.url}/v3{path}", method, json=body)
        return response.json() if response.content else None

    def _create(self, kind: str, **fields: Any) -> str:
        return str(self.call("POST", f"/{kind}s", {kind: fields})[kind]["id"])

    def id_of(self, kind: str, name: str) -> str:
        return str(self.call("GET", f"/{kind}s?name={name}")[f"{kind}s"][0]["id"])

    def add_user(self, name: str, role: str) -> None:
        self.passwords[name] = secrets.token_hex()
        user = self._create("user", name=name, password=self.passwords[name], domain_id="default")
        self.call("PUT", f"/projects/{self._admin.get_project_id()}/users/{user}/roles/{self.id_of('role', role)}")

    def prepare(self) -> None:
        """What an operator sets up for the scrub service."""
        self._create("role", name=GATE_ROLE)
        self._create("role", name=ENDPOINT_ROLE)
        self.add_user(GATE, GATE_ROLE)
        self._create("service", name="placement", type="placement")

    def add_project(self, name: str) -> str:
        return self._create("project", name=name, domain_id="default")

    def publish(self, kind: str, url: str, region: str = REGION) -> None:
        found = self.call("GET", f"/services?type={kind}")["services"]
        service = found[0]["id"] if found else self._create("service", name=kind, type=kind)
        self._create("endpoint", service_id=service, interface="public", region_id=region, url=url)

    @contextmanager
    def run_placement(self, directory: Path, prefix: str = "", service_type: str = "placement") -> Iterator[Placement]:
        lines = ["[keystone_authtoken]", self.login_lines(), f"www_authenticate_uri = {self.url}"]
        lines += [f"service_type = {service_type}"] if service_type else []
        with run_placement(directory, "\n".join(lines), prefix) as placement:
            yield AdminsPlacement(placement.url, self._admin)


def application() -> Any:
    """Runs in gunicorn. Importing Keystone is most of what each step costs, so they are forks of this one process."""
    from keystone.cmd import cli

    def manage(*arguments: str) -> None:
        sys.argv[1:] = ["--config-file", f"{os.environ['OS_KEYSTONE_CONFIG_DIR']}/keystone.conf", *arguments]
        cli.main(argv=sys.argv)

    url = f"{os.environ['ACCEL_LAB_URL']}/v3"
    for step in (
        ["db_sync"],
        ["fernet_setup", "--keystone-user", str(os.getuid()), "--keystone-group", str(os.getgid())],
        ["bootstrap", "--bootstrap-region-id", REGION, "--bootstrap-public-url", url, "--bootstrap-internal-url", url],
    ):
        process = multiprocessing.get_context("fork").Process(target=manage, args=step)
        process.start()
        process.join()
        if process.exitcode:
            raise LabError(f"keystone-manage {step[0]} failed.")
    # Keystone would parse gunicorn's arguments as its own.
    del sys.argv[1:]
    from keystone.wsgi import api

    return api.application


@contextmanager
def run_keystone(directory: Path) -> Iterator[Keystone]:
    (directory / "keystone.conf").write_text(CONFIG.format(directory=directory))
    # For a login that can find Nova's endpoint, but not see every project's limits.
    policy = {"identity:get_endpoint": f"rule:admin_required or role:{ENDPOINT_ROLE}"}
    (directory / "policy.yaml").write_text(json.dumps(policy))
    log, password = directory / "keystone.log", secrets.token_hex()
    environment = {"OS_KEYSTONE_CONFIG_DIR": str(directory), "OS_BOOTSTRAP_PASSWORD": password}
    with serve("lab.keystone:application()", log, **environment) as url:
        keystone = Keystone(url, password)
        try:
            keystone.prepare()
        except exceptions.ClientException as error:
            raise LabError(f"Keystone did not start. See {log}.") from error
        yield keystone
