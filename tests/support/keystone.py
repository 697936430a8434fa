"""Real Keystone, and a real Placement that uses it."""

import uuid

import pytest

from ansible_collections.acme.accel.plugins.module_utils.cloud.connection import adapter_for, as_application, resolve
from lab.keystone import run_keystone


@pytest.fixture(scope="session")
def keystone(tmp_path_factory):
    with run_keystone(tmp_path_factory.mktemp("keystone")) as service:
        yield service


@pytest.fixture(scope="session")
def placement_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("placement")


@pytest.fixture(scope="session")
def nova(keystone, placement_directory):
    with keystone.run_placement(placement_directory) as service:
        keystone.publish("placement", service.url)
        yield service


def application_credential(keystone, user, **fields):
    path = f"{keystone.url}/v3/users/{keystone.id_of('user', user)}/application_credentials"
    body = {"application_credential": {"name": uuid.uuid4().hex, **fields}}
    made = adapter_for(resolve(keystone.cloud(user))).session.post(path, json=body).json()["application_credential"]
    return as_application(resolve(keystone.cloud(user)), id=made["id"], secret=made["secret"])


def as_entry(settings):
    return {key: settings[key] for key in ("auth_type", "auth")}
