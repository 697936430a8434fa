"""Real Ironic, emptied after each test."""

import json

import pytest

from lab.ironic import run_ironic
from tests.support.services import call, declaration


@pytest.fixture(scope="session")
def real_ironic(tmp_path_factory):
    with run_ironic(tmp_path_factory.mktemp("ironic")) as service:
        yield service


@pytest.fixture
def ironic(new_machine, real_ironic, tmp_path, monkeypatch):
    """It is the cloud `lab` of clouds.yaml. Its nodes go before their BMCs, which it would keep asking."""
    (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"lab": real_ironic.cloud}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    yield real_ironic
    nodes = real_ironic.call("GET", "/nodes?include_children=true&fields=uuid,parent_node")["nodes"]
    for node in sorted(nodes, key=lambda node: not node["parent_node"]):
        real_ironic.call("PUT", f"/nodes/{node['uuid']}/maintenance", {})
        real_ironic.call("DELETE", f"/nodes/{node['uuid']}")


def gate(ironic, state="held", check_mode=False, **options):
    return call("ironic_gate", check_mode, **{"cloud": ironic.cloud, "node": "gpu01", "state": state, **options})


def cards_without_passwords(machine):
    cards = [declaration(machine, card) for card in machine.cards]
    return [{**card, "bmc": {key: card["bmc"][key] for key in ("address", "ca_path")}} for card in cards]
