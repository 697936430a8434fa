"""A real API server with Metal3's CRD and all of deploy/metal3. The collection runs as the account defined there."""

import json
from base64 import b64encode

import pytest
import yaml

from lab.errors import LabError
from lab.kubernetes import run_kubernetes
from lab.lspci import CAPTURES
from lab.playbooks import PROJECT
from lab.processes import wait_until
from tests.support.services import declaration

CRD = CAPTURES / "metal3/metal3.io_baremetalhosts.yaml"
HOSTS = "/apis/metal3.io/v1alpha1/namespaces/{}/baremetalhosts"
SECRETS = "/api/v1/namespaces/metal3/secrets"
PAUSED, CARDS, READY = "baremetalhost.metal3.io/paused", "acme.accel/cards", "acme.accel/cards-ready"
IMAGE = {"image": {"url": "http://images.example.org/tenant.qcow2"}}
MANIFESTS = [each for path in (PROJECT / "deploy/metal3").iterdir() for each in yaml.safe_load_all(path.read_text())]


class Metal3:
    def __init__(self, api):
        self.api = api

    def add(self, name="gpu01", annotations=None, namespace="metal3", labels=None, **spec):
        annotations = {PAUSED: "acme.accel"} if annotations is None else annotations
        metadata = {"name": name, "namespace": namespace, "annotations": annotations, "labels": labels or {}}
        host = {"apiVersion": "metal3.io/v1alpha1", "kind": "BareMetalHost", "metadata": metadata}
        self.api.create({**host, "spec": {"online": False, **spec}})

    def bmc(self, secret, bmc):
        """Its Secret ends in a newline, as `echo | base64` leaves it."""
        data = {key: b64encode(f"{bmc[key]}\n".encode()).decode() for key in ("username", "password")}
        self.api.call("POST", SECRETS, {"metadata": {"name": secret}, "data": data})
        address = bmc["address"].replace("https://", "redfish-virtualmedia://")
        return {"address": address, "credentialsName": secret}

    def add_machine(self, machine):
        name = machine.server.name
        cards = [declaration(machine, card) for card in machine.cards]
        cards = [{**card, "bmc": self.bmc(f"{name}-{card['name']}", card["bmc"])} for card in cards]
        self.add(name, {PAUSED: "acme.accel", CARDS: yaml.safe_dump(cards)}, bmc=self.bmc(name, machine.bmcs[name]))

    def host(self, name="gpu01"):
        return self.api.call("GET", f"{HOSTS.format('metal3')}/{name}")

    def annotations(self, name="gpu01"):
        return self.host(name)["metadata"].get("annotations", {})

    def labels(self, name="gpu01"):
        return self.host(name)["metadata"].get("labels", {})

    def result(self, name="gpu01"):
        return json.loads(self.annotations(name)["acme.accel/result"])

    def edit(self, name="gpu01", token=None, **patch):
        return self.api.call("PATCH", f"{HOSTS.format('metal3')}/{name}", patch, token)

    def set_state(self, state, name="gpu01"):
        status = {"errorCount": 0, "errorMessage": "", "operationalStatus": "OK", "poweredOn": False}
        self.edit(
            f"{name}/status", status={**status, "provisioningFailCount": 0, "provisioning": {"ID": "", "state": state}}
        )

    def refuses_a_gated_image(self):
        try:
            self.add("probe", **IMAGE)
        except LabError as error:
            return "cards are not ready" in str(error)
        self.empty()
        return False

    def empty(self):
        for path in (HOSTS.format("metal3"), HOSTS.format("other"), SECRETS):
            self.api.call("DELETE", path)


@pytest.fixture(scope="session")
def real_metal3(tmp_path_factory):
    if not CRD.exists():
        pytest.skip("set ACCEL_CAPTURES to the directory that holds Metal3's CRD")
    directory = tmp_path_factory.mktemp("kubernetes")
    with run_kubernetes(directory) as api:
        for name in ("metal3", "other"):
            api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        api.create(yaml.safe_load(CRD.read_text()))
        wait_until(lambda: api.answers(HOSTS.format("metal3")), "the CRD")
        for manifest in MANIFESTS:
            api.create(manifest)
        cluster = Metal3(api)
        wait_until(cluster.refuses_a_gated_image, "the admission policy", timeout=30)
        cluster.token = api.token_of("metal3", "acme-accel")
        cluster.kubeconfig = api.write_kubeconfig(directory / "kubeconfig", cluster.token)
        yield cluster


@pytest.fixture
def metal3(real_metal3, monkeypatch):
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", str(real_metal3.kubeconfig))
    yield real_metal3
    real_metal3.empty()
