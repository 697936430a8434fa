"""The operator's own login, against real Keystone."""

import uuid

import pytest
import yaml

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from lab.placement import ADMIN
from tests.support.host import CARD
from tests.support.keystone import application_credential, as_entry
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("keystone")


@pytest.mark.parametrize("way", ["clouds.yaml", "variables", "application credential"])
def test_the_operator_logs_in_to_keystone_in_any_of_the_usual_ways(keystone, nova, tmp_path, monkeypatch, way):
    name = f"node-{uuid.uuid4().hex[:8]}"
    nova.ensure(name)
    entry = as_entry(application_credential(keystone, ADMIN)) if way == "application credential" else keystone.cloud()
    if way == "variables":
        for key, value in {**entry["auth"], "region_name": entry["region_name"]}.items():
            monkeypatch.setenv(f"OS_{key.upper()}", value)
    else:
        (tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"production": entry}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    options = {"hypervisor": name, **({} if way == "variables" else {"cloud": "production"})}
    assert call("device_providers", **options, devices=[{"address": CARD, "resource_class": "PGPU"}])["changed"]
    assert [each["state"] for each in call("placement_info", **options)["providers"]] == ["closed"]


def test_one_login_serves_placement_and_nova(keystone, nova, requests_mock):
    name, move = f"node-{uuid.uuid4().hex[:8]}", str(uuid.uuid4())
    requests_mock.real_http = True
    nova.claim(nova.adopt(name, {"address": CARD, "resource_class": "PGPU"}), move)
    nova.put(nova.find(name), "traits", ["COMPUTE_NODE"])
    requests_mock.get(f"{nova.url}/os-migrations", json={"migrations": [{"uuid": move, "instance_uuid": "guest"}]})
    requests_mock.reset_mock()
    entry = {**keystone.cloud(), "compute_endpoint_override": nova.url}
    assert call("placement_info", cloud=entry, hypervisor=name, moves=True)["moves"] == {move: "guest"}
    assert [each.path for each in requests_mock.request_history].count("/v3/auth/tokens") == 1


def test_a_wrong_password_is_named_but_not_shown(keystone, nova):
    entry = keystone.cloud()
    with pytest.raises(AccelError, match="HTTP 401") as refusal:
        call("placement_info", cloud={"auth": {**entry["auth"], "password": "hunter2"}}, hypervisor="gpu01")
    assert "hunter2" not in str(refusal.value)


def test_keystones_admin_cannot_reshape_but_its_service_role_can(keystone, nova):
    name = f"node-{uuid.uuid4().hex[:8]}"
    nova.put(nova.ensure(name), "inventories", {"PGPU": {"total": 1}})
    options = {"hypervisor": name, "devices": [{"address": CARD, "resource_class": "PGPU", "guests": []}]}
    with pytest.raises(AccelError, match="only the `service` role"):
        call("placement_reshape", cloud=keystone.cloud(), **options)
    keystone.add_user("reshaper", "service")
    assert call("placement_reshape", cloud=keystone.cloud("reshaper"), **options)["changed"]
    assert nova.get(nova.find(name), "inventories") == {}
