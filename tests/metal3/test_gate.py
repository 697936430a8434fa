"""The module, the role-based access and the admission policy, against a real API server."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from ansible_collections.acme.accel.plugins.module_utils.gate import lease
from ansible_collections.acme.accel.plugins.module_utils.gate.cluster import Cluster
from lab.errors import LabError
from tests.support.metal3 import CARDS, HOSTS, IMAGE, PAUSED, READY, SECRETS
from tests.support.programs import ad_hoc
from tests.support.services import call

pytestmark = pytest.mark.xdist_group("metal3")

H100 = {"kind": "gpu", "model": " NVIDIA H100 80GB (HBM3) "}


def gate(state="held", check_mode=False, **options):
    return call("metal3_gate", check_mode, **{"name": "gpu01", "state": state, **options})


@pytest.fixture
def patches(monkeypatch):
    """Each patch that is sent. A test may put a step of its own before the next."""

    class Patches(list):
        before = ()

    sent, patch = Patches(), Cluster.patch_host

    def send(cluster, namespace, name, operations):
        steps, sent.before = sent.before, ()
        for step in steps:
            step()
        sent.append(operations)
        return patch(cluster, namespace, name, operations)

    monkeypatch.setattr(Cluster, "patch_host", send)
    return sent


def test_a_host_is_labelled_and_released_by_one_patch_that_tests_the_pause_first(metal3, patches):
    metal3.add(labels={"acme.accel/fpga-count": "1", "rack": "7"})
    assert (gate(check_mode=True)["held"], patches) == (True, [])
    assert [gate()["changed"] for _ in range(2)] == [True, False]
    found = {"devices": [H100, H100], "results": [{"name": "dpu0", "serial": "MT1"}]}
    assert [gate("released", **found)["changed"] for _ in range(2)] == [True, False]
    _, release = patches
    assert release[0] == {
        "op": "test",
        "path": "/metadata/annotations/baremetalhost.metal3.io~1paused",
        "value": "acme.accel",
    }
    assert metal3.labels() == {
        READY: "true",
        "acme.accel/dpu-count": "1",
        "acme.accel/gpu-count": "2",
        "acme.accel/gpu-model": "NVIDIA-H100-80GB-HBM3",
        "rack": "7",
    }
    assert (list(metal3.annotations()), metal3.result()["cards"][0]["serial"]) == (["acme.accel/result"], "MT1")


NOT_OURS = {
    "someone else has paused it": lambda metal3: metal3.edit(metadata={"annotations": {PAUSED: ""}}),
    "detached": lambda metal3: metal3.edit(metadata={"annotations": {"baremetalhost.metal3.io/detached": ""}}),
    "it is provisioned": lambda metal3: metal3.set_state("provisioned"),
    "it is inspecting": lambda metal3: metal3.set_state("inspecting"),
    "spec.externallyProvisioned": lambda metal3: metal3.edit(spec={"externallyProvisioned": True}),
    "spec.consumerRef": lambda metal3: metal3.edit(spec={"consumerRef": {"name": "machine"}}),
}


@pytest.mark.parametrize("why", NOT_OURS)
def test_a_host_that_is_not_ours_is_never_written_to(metal3, patches, why):
    metal3.add()
    gate()
    NOT_OURS[why](metal3)
    for state in ("held", "failed"):
        result = gate(state, rearm=["*"])
        assert (result["held"], why in result["reason"]) == (False, True)
    for state in ("released", "armed"):
        with pytest.raises(AccelError, match=why):
            gate(state)
    assert len(patches) == 1


def test_a_host_that_must_stay_on_is_refused(metal3):
    metal3.add(online=True, disablePowerOff=True)
    with pytest.raises(AccelError, match="never be turned off"):
        gate()


def test_a_host_with_an_image_is_not_paused_although_it_has_no_status_yet(metal3):
    metal3.add(annotations={}, **IMAGE)
    assert "spec.image" in gate(rearm=["gpu01"])["reason"]


@pytest.mark.parametrize("why", ["someone else has paused it", "spec.consumerRef"])
def test_a_change_between_the_look_and_the_release_is_not_overwritten(metal3, patches, why):
    metal3.add()
    gate()
    patches.before = [lambda: NOT_OURS[why](metal3)]
    with pytest.raises(AccelError, match=why):
        gate("released")
    assert (PAUSED in metal3.annotations(), metal3.labels()) == (True, {})


def test_a_host_whose_cards_were_declared_anew_meanwhile_is_not_released(metal3):
    metal3.add()
    gate()
    metal3.edit(metadata={"annotations": {CARDS: "[{name: dpu0}]"}})
    with pytest.raises(AccelError, match="declared anew"):
        gate("released")


def test_of_many_runs_at_once_one_holds_the_host_and_no_other_can_release_it(metal3):
    metal3.add()
    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(lambda number: gate(holder=f"run {number}")["held"], range(6))) == 1
    with pytest.raises(AccelError, match="held until"):
        gate("released")


def test_a_hold_ends_with_its_process_or_with_its_time(metal3, monkeypatch):
    metal3.add()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        gate(holder=lease.process_as_holder(process.pid))
        assert gate()["held"] is False
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(lease, "_process_table", lambda: "another")
        assert gate()["held"] is False
    assert gate(holder=lease.process_as_holder(os.getpid()), lease_per_card=0)["held"]
    assert gate()["held"]


def test_a_failed_host_stays_paused_and_a_schedule_waits_unless_its_cards_are_edited(metal3):
    metal3.add()
    gate()
    assert [gate("failed", reason="dpu0 is dead")["changed"] for _ in range(2)] == [True, False]
    assert (metal3.annotations()[PAUSED], metal3.result()["reason"]) == ("acme.accel", "dpu0 is dead")
    assert "it failed at" in gate(holder="cron", retry_after=600)["reason"]
    metal3.edit(metadata={"annotations": {CARDS: "[]"}})
    assert gate(holder="cron", retry_after=600)["held"]


def test_the_policy_admits_an_image_only_while_the_cards_are_ready_and_the_gate_can_be_armed_again(metal3):
    def is_admitted(**patch):
        try:
            metal3.edit("gpu01?dryRun=All", **{"spec": IMAGE, **patch})
        except LabError as error:
            return "cards are not ready" not in str(error)
        return True

    metal3.add()
    gate()
    assert not is_admitted()
    assert not is_admitted(spec={"customDeploy": {"method": "install"}})
    assert not is_admitted(metadata={"annotations": None, "labels": {READY: "true"}})
    metal3.edit(metadata={"annotations": {PAUSED: None}})
    assert not is_admitted()
    gate("armed")
    gate()
    gate("released")
    assert (is_admitted(), gate()["reason"]) == (True, "its gate is not armed")
    metal3.set_state("available")
    assert [gate("armed")["changed"] for _ in range(2)] == [True, False]
    assert (is_admitted(), READY in metal3.labels(), gate()["held"]) == (False, False, True)
    gate("released")
    metal3.edit(metadata={"annotations": {PAUSED: "acme.accel"}})
    assert not is_admitted()


def test_the_policy_keeps_out_of_the_way_of_other_hosts_and_of_one_that_is_provisioned(metal3):
    metal3.add(annotations={}, **IMAGE)
    metal3.edit(metadata={"annotations": {CARDS: "[]"}})
    assert metal3.edit(spec={"online": True})["spec"]["online"]
    assert "image" not in metal3.edit(spec={"image": None})["spec"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", SECRETS, None),
        ("GET", "/api/v1/namespaces/other/secrets/any", None),
        ("GET", HOSTS.format("other"), None),
        ("DELETE", f"{HOSTS.format('metal3')}/gpu01", None),
        ("PATCH", f"{HOSTS.format('metal3')}/gpu01/status", {}),
        ("PATCH", f"{HOSTS.format('metal3')}/gpu01", {"spec": {"online": True}}),
    ],
)
def test_the_hooks_account_can_do_no_more(metal3, method, path, body):
    metal3.add()
    with pytest.raises(LabError, match=r"with 403|may not change a host's spec"):
        metal3.api.call(method, path, body, metal3.token)


def test_a_token_in_the_environment_as_awx_gives_it_and_a_pods_own_account(metal3, monkeypatch, tmp_path):
    from kubernetes import config

    metal3.add()
    monkeypatch.delenv("K8S_AUTH_KUBECONFIG")
    monkeypatch.setattr(config, "KUBE_CONFIG_DEFAULT_LOCATION", str(tmp_path / "none"))
    monkeypatch.setattr(config.incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(config.incluster_config, "SERVICE_CERT_FILENAME", str(metal3.api.authority))
    with pytest.raises(AccelError, match="no cluster is configured"):
        gate()
    (tmp_path / "token").write_text(metal3.token)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(urlsplit(metal3.api.url).port))
    assert gate()["held"]

    monkeypatch.setenv("K8S_AUTH_HOST", metal3.api.url)
    monkeypatch.setenv("K8S_AUTH_API_KEY", metal3.token)
    with pytest.raises(AccelError, match="CERTIFICATE_VERIFY_FAILED"):
        gate("released")
    monkeypatch.setenv("K8S_AUTH_SSL_CA_CERT", str(metal3.api.authority))
    assert gate("released")["changed"]


def test_ad_hoc(metal3, tmp_path):
    metal3.add(annotations={})
    assert ad_hoc(tmp_path, "metal3_gate", "name=gpu01 state=armed")["changed"]
