"""Each host's own credential, against real Keystone and a real Placement that uses it."""

import base64
import getpass
import json
import secrets
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
import yaml
from keystoneauth1 import exceptions, session

from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils.cloud import keystone as keystone_client
from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import (
    as_application,
    connect,
    for_host,
    resolve,
)
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import GATE, cloud
from lab.playbooks import PROJECT, Run, ansible_environment
from tests.support.host import CARD, OTHER_CARD
from tests.support.keystone import application_credential, as_entry
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("keystone")

ROLE = PROJECT / "ansible_collections/acme/accel/roles/protect"


class Node:
    """A compute node with a closed provider for one card, and what the role does for it, without Ansible."""

    def __init__(self, keystone, nova, name=None, **settings):
        self.keystone, self.nova, self.name = keystone, nova, name or f"node-{uuid.uuid4().hex[:8]}"
        self.cloud = {**keystone.cloud(GATE), **settings}
        self.provider = self.add(CARD)
        self.settings = None
        self.path = f"/users/{keystone.id_of('user', GATE)}/application_credentials"

    def add(self, address):
        provider = self.nova.adopt(self.name, {"address": address, "resource_class": "PGPU", "one_time_use": "true"})
        self.nova.set_reserved(provider, 1)
        return provider

    def ask(self, **options):
        return call("scrub_credential", **{"cloud": self.cloud, "hypervisor": self.name, **options})

    def ensure(self, **options):
        secret, installed = secrets.token_hex(), base64.b64encode(json.dumps(self.settings).encode()).decode()
        result = self.ask(**{"devices": [CARD], "installed": installed, "secret": secret, **options})
        if result["changed"] and result["id"]:
            self.settings = as_application(resolve(self.cloud), id=result["id"], secret=secret)
        return result

    @property
    def id(self):
        return self.settings["auth"]["application_credential_id"]

    def credentials(self):
        found = self.keystone.call("GET", self.path)["application_credentials"]
        return {each["id"] for each in found if (each["description"] or "").startswith(f"{self.name} ")}

    def opens(self, provider):
        """Whether this node's credential opens a closed provider, as the service would ask and the admin then sees."""
        self.nova.set_reserved(provider, 1)
        before = self.nova.call("GET", f"/resource_providers/{provider}/inventories")
        client = connect(self.settings)
        found = client.read(client.search(uuid=provider)[0])
        try:
            client.set_closed(found, False)
        except AccelError as error:
            refusal = str(error)
        else:
            return self.nova.get(provider, "inventories")["PGPU"]["reserved"] == 0
        assert "HTTP 401" in refusal
        assert self.nova.call("GET", f"/resource_providers/{provider}/inventories") == before
        return False


@pytest.fixture
def node(keystone, nova):
    return Node(keystone, nova)


@pytest.fixture
def neighbour(keystone, nova, node):
    return Node(keystone, nova, f"{node.name}0")


class Role:
    """The role's credential.yml, with a directory for each host in place of /etc, and no package installed."""

    def __init__(self, directory):
        self.directory = directory
        text = (ROLE / "tasks/credential.yml").read_text()
        text = text.replace("/etc/acme-accel", f"{directory}/{{{{ inventory_hostname }}}}")
        tasks = yaml.safe_load(text.replace("owner: root", f"owner: {getpass.getuser()}"))
        tasks = [task for task in tasks if "ansible.builtin.package" not in task]
        assert "/etc" not in json.dumps(tasks)
        play = {"hosts": "all", "gather_facts": False, "vars_files": [str(ROLE / "vars/main.yml")], "tasks": tasks}
        (directory / "play.yml").write_text(json.dumps([play]))
        (directory / "templates").symlink_to(ROLE / "templates")

    def file(self, name):
        return self.directory / name / "placement.json"

    def run(self, names, *arguments, **variables):
        variables |= {
            "ansible_connection": "local",
            "compute_node_uses_cloud": True,
            "compute_node_cyborg_devices": [],
            "compute_node_cyborg_providers": [],
            "compute_node_tree": {"hypervisor": "{{ inventory_hostname }}"},
            "compute_node_cloud_devices": [{"name": "card", "address": CARD, "virtual_functions": None}],
        }
        inventory = self.directory / "inventory.yml"
        inventory.write_text(yaml.safe_dump({"all": {"hosts": dict.fromkeys(names), "vars": variables}}))
        program = Path(sys.executable).with_name("ansible-playbook")
        result = subprocess.run(
            [program, "-i", inventory, self.directory / "play.yml", "-vvv", "--diff", *arguments],
            env=ansible_environment(self.directory),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return Run(result.returncode, result.stdout)

    def protect(self, *nodes, arguments=(), status=0):
        """Run it, and look for every secret from before and after in its output."""
        files = [self.file(node.name) for node in nodes]
        contents = [file.read_bytes() for file in files if file.exists()]
        clouds = {"accel_cloud": nodes[0].keystone.cloud(), "accel_scrub_cloud": nodes[0].cloud}
        run = self.run([node.name for node in nodes], *arguments, **clouds)
        assert run.status == status, run.output
        for node, file in zip(nodes, files, strict=True):
            if file.exists():
                contents.append(file.read_bytes())
                node.settings = json.loads(contents[-1])
        hidden = [*nodes[0].keystone.passwords.values(), *(base64.b64encode(each).decode()[:60] for each in contents)]
        hidden += filter(None, (json.loads(each)["auth"].get("application_credential_secret") for each in contents))
        assert [secret for secret in hidden if secret in run.output] == []
        return run


@pytest.fixture
def role(tmp_path):
    return Role(tmp_path)


def test_the_role_gives_each_host_a_credential_that_cannot_open_its_neighbours(role, keystone, node, neighbour):
    # One host is new. The other has the shared password of release 0.1.0, and a device that has left the inventory.
    left, unmanaged = node.add(OTHER_CARD), node.add("0000:03:00.0")
    (role.file(node.name).parent / "managed").mkdir(parents=True)
    (role.file(node.name).parent / "managed" / OTHER_CARD).touch()
    role.file(node.name).write_text(json.dumps({**resolve(node.cloud), "ca": None}))

    role.protect(node, neighbour)
    for each in (node, neighbour):
        assert role.file(each.name).stat().st_mode & 0o777 == 0o600
        assert keystone.passwords[GATE] not in role.file(each.name).read_text()
        assert each.settings.keys() == {*resolve(each.cloud), "ca"}
    assert [node.opens(each) for each in (node.provider, left, unmanaged, neighbour.provider)] == [1, 1, 0, 0]
    assert [neighbour.opens(each) for each in (neighbour.provider, node.provider)] == [True, False]

    # The next run changes only the host whose provider Nova has made anew.
    first, neighbours = node.id, neighbour.id
    node.nova.call("DELETE", f"/resource_providers/{node.provider}")
    remade = node.add(CARD)
    assert role.protect(node, neighbour).recap(neighbour.name)["changed"] == 0
    assert (node.credentials(), neighbour.credentials()) == ({node.id}, {neighbours})
    assert (node.id != first, node.opens(remade)) == (True, True)


def test_the_role_in_check_mode_writes_nothing_and_names_a_missing_provider(role, node, neighbour):
    node.ensure()
    neighbour.nova.call("DELETE", f"/resource_providers/{neighbour.provider}")
    before = node.credentials()
    run = role.protect(node, neighbour, arguments=["--check"])
    assert f"PUT /resource_providers/{node.provider}/inventories" in run.output
    assert f"{neighbour.name}: Placement has no provider for {CARD} yet" in run.output
    assert (node.credentials(), neighbour.credentials()) == (before, set())
    assert list(role.directory.glob("node-*")) == []


def test_the_role_deletes_nothing_until_the_host_has_the_new_credential(role, node):
    node.ensure()
    old = node.id
    obstacle = role.file(node.name).parent
    obstacle.touch()
    role.protect(node, status=2)
    assert old in node.credentials()
    assert len(node.credentials()) == 2
    obstacle.unlink()
    role.protect(node)
    assert node.credentials() == {node.id}


def test_the_role_gives_a_cloud_without_keystone_its_own_entry(role, placement):
    run = role.run(["gpu01"], accel_cloud=cloud(placement), accel_scrub_cloud=cloud(placement, GATE))
    assert run.status == 0, run.output
    assert json.loads(role.file("gpu01").read_text()) == {**resolve(cloud(placement, GATE)), "ca": None}


def test_the_settings_for_a_host_hold_no_identity_and_the_operators_is_refused(keystone):
    admin = resolve(keystone.cloud())
    assert for_host(resolve(keystone.cloud(GATE)), admin)["auth"] == {"auth_url": f"{keystone.url}/v3"}
    with pytest.raises(AccelError, match="never leave the controller"):
        for_host(admin, admin)


def test_the_service_takes_a_device_through_a_tenancy_with_it(node, host):
    card, tenant = host.add(), str(uuid.uuid4())
    host.ask("enrolled", hypervisor=node.name)
    node.ensure()
    client = connect(node.settings)
    keeper = Keeper(CARD, lambda: client)

    def stands():
        keeper.look()
        return host.entry().state, node.nova.get(node.provider, "inventories")["PGPU"]["reserved"], host.entry().waiting

    assert stands() == ("clean", 0, None)
    node.nova.claim(node.provider, tenant)
    host.start(tenant)
    node.nova.set_reserved(node.provider, 0)
    assert stands() == ("assigned", 1, None)
    host.destroy(tenant)
    node.nova.release(tenant)
    assert stands() == ("clean", 0, None)
    assert card.zeroed


def test_a_credential_is_kept_until_it_is_deleted_wrong_or_too_wide(node):
    other = node.add(OTHER_CARD)
    both = {"devices": [CARD, OTHER_CARD]}
    before = node.nova.call("GET", f"/resource_providers/{node.provider}/inventories")
    assert [node.ensure(**both)["changed"] for _ in range(2)] == [True, False]
    assert node.nova.call("GET", f"/resource_providers/{node.provider}/inventories") == before

    assert node.ensure()["reason"] == "the host's providers have changed"
    assert not node.opens(other)
    node.settings["auth"]["application_credential_secret"] = "mistyped"
    assert node.ensure()["reason"] == "the host's credential no longer works"
    node.keystone.call("DELETE", f"{node.path}/{node.id}")
    assert node.ensure()["reason"] == "the host has no credential of its own"
    assert node.opens(node.provider)


def test_a_damaged_file_counts_as_none_and_cannot_redirect_the_controller(node):
    node.ensure()
    node.settings["auth"]["auth_url"] = node.settings["endpoint_override"] = f"{node.nova.url}/elsewhere"
    assert not node.ensure()["changed"]
    empty = json.dumps({"auth": {"application_credential_id": node.id, "application_credential_secret": None}})
    for content in (b"\xff{", b"[]", empty.encode()):
        assert node.ensure(installed=base64.b64encode(content).decode(), check_mode=True)["changed"]


def test_only_the_hosts_own_credentials_are_deleted(node, neighbour):
    neighbour.ensure()
    # As on a host whose disk was cloned from its neighbour's.
    node.settings = neighbour.settings
    assert node.ensure()["superseded"] == []
    first = node.id
    assert node.ensure(installed=None)["superseded"] == [first]
    with pytest.raises(AccelError, match="Nothing was deleted"):
        node.ask(state="pruned", keep=neighbour.id)
    assert node.ask(state="pruned", keep=node.id, check_mode=True)["changed"]
    assert node.credentials() == {first, node.id}
    assert [node.ask(state="pruned", keep=node.id)["changed"] for _ in range(2)] == [True, False]
    assert (node.credentials(), neighbour.credentials()) == ({node.id}, {neighbour.id})
    assert [node.ask(state="absent")["changed"] for _ in range(2)] == [True, False]
    assert (node.credentials(), neighbour.credentials()) == (set(), {neighbour.id})


def test_a_host_cannot_get_a_neighbours_credential_by_taking_its_name(node):
    node.ensure(server="gpu01", trust_name=False)
    with pytest.raises(AccelError, match="whose credential was made for gpu01"):
        node.ensure(server="gpu02", trust_name=False)
    assert not node.ensure(server="gpu01", trust_name=False)["changed"]
    assert node.ensure(server="gpu02")["changed"]


def test_a_redeployed_node_still_owns_its_old_credential(node):
    old = node.ensure()["id"]
    for provider in (node.provider, node.nova.find(node.name)):
        node.nova.call("DELETE", f"/resource_providers/{provider}")
    node.add(CARD)
    assert node.ensure()["superseded"] == [old]


def test_behind_a_prefix_and_beside_another_regions_node_of_the_same_name(keystone, node, tmp_path):
    node.ensure()
    with keystone.run_placement(tmp_path, prefix="/placement") as second:
        namesake = Node(keystone, second, node.name, placement_endpoint_override=second.url)
        assert namesake.ensure()["superseded"] == []
        assert [namesake.opens(each) for each in (namesake.provider, namesake.add(OTHER_CARD))] == [True, False]


def test_a_placement_that_cannot_check_rules_is_named_and_no_credential_is_left(keystone, nova, tmp_path):
    with keystone.run_placement(tmp_path, service_type="") as second:
        node = Node(keystone, second, placement_endpoint_override=second.url)
        with pytest.raises(AccelError, match=r"`service_type = placement` in Placement's \[keystone_authtoken\]"):
            node.ensure()
    assert node.credentials() == set()


def test_a_role_that_may_read_but_not_write_is_refused(node, placement_directory):
    policy = placement_directory / "policy.yaml"
    original = policy.read_text()
    policy.write_text(json.dumps({**json.loads(original), "placement:resource_providers:inventories:update": "!"}))
    try:
        with pytest.raises(AccelError, match=r"HTTP 403 for PUT .* Placement's policy"):
            node.ensure()
    finally:
        policy.write_text(original)


def test_a_keystone_that_drops_the_rules_is_found_out(node, monkeypatch):
    create = keystone_client.Keystone.create
    monkeypatch.setattr(keystone_client.Keystone, "create", lambda *arguments: create(*arguments[:-1], []))
    with pytest.raises(AccelError, match="not enforced"):
        node.ensure()
    assert node.credentials() == set()


def test_a_conflict_with_another_hosts_request_is_tried_again(node, monkeypatch):
    conflicts, request = [exceptions.Conflict()], session.Session.request

    def contended(self, url, method, **options):
        if conflicts and method == "POST" and url.endswith("/application_credentials"):
            raise conflicts.pop()
        return request(self, url, method, **options)

    monkeypatch.setattr(session.Session, "request", contended)
    assert ({node.ensure()["id"]}, conflicts) == (node.credentials(), [])


def test_only_an_unrestricted_application_credential_can_make_others(keystone, node):
    def application(unrestricted):
        return as_entry(application_credential(keystone, GATE, unrestricted=unrestricted))

    with pytest.raises(AccelError, match=r"restricted application credential cannot.*Give accel_scrub_cloud"):
        node.ensure(cloud=application(False), check_mode=True)
    node.ensure(cloud=application(True))
    assert node.opens(node.provider)


def test_a_hosts_credential_outlives_a_change_of_the_shared_password(keystone, node):
    node.ensure()
    keystone.passwords[GATE] = secrets.token_hex()
    keystone.call("PATCH", f"/users/{keystone.id_of('user', GATE)}", {"user": {"password": keystone.passwords[GATE]}})
    with pytest.raises(AccelError, match="logging in to Keystone failed"):
        node.ensure()
    # Keystone revokes the user's tokens up to the end of the second in which the password changed.
    time.sleep(1)
    assert node.opens(node.provider)


def test_unusable_input_is_refused(keystone, node, placement):
    with pytest.raises(AccelError, match="missing or short"):
        node.ensure(secret="short")
    with pytest.raises(AccelError, match="no Keystone"):
        node.ensure(cloud=cloud(placement, GATE))
    with pytest.raises(AccelError, match="Deploy nova-compute"):
        node.ensure(hypervisor="absent")
    unscoped = {key: value for key, value in node.cloud["auth"].items() if not key.startswith("project")}
    with pytest.raises(AccelError, match="needs a project"):
        node.ensure(cloud={"auth": unscoped})


def test_a_credential_that_is_gone_or_about_to_expire_is_seen_and_replaced(keystone, node):
    def lifetimes(credential_id, cloud=node.cloud):
        found = call("scrub_credential_info", cloud=cloud, id=credential_id)
        return found["exists"], sorted(found["expiring"])

    node.ensure()
    assert (lifetimes(node.id), lifetimes("deleted")) == ((True, []), (False, []))
    soon = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + 7 * 24 * 3600))
    login = as_entry(application_credential(keystone, GATE, unrestricted=True, expires_at=soon))
    assert lifetimes(node.id, login) == (True, ["login"])
    name = f"acme-accel/{node.nova.find(node.name)}/by-hand/{node.name}"
    node.settings = application_credential(keystone, GATE, name=name, expires_at=soon)
    assert lifetimes(node.id) == (True, ["host"])
    assert node.ensure()["reason"] == "the host's credential is about to expire"
