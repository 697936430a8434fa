"""kube-apiserver itself, with etcd, RBAC and admission. No controller runs, so nothing acts on a host."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import requests
import trustme

from lab.conda import conda_programs
from lab.errors import LabError
from lab.processes import free_port, spawn, wait_until


class Kubernetes:
    def __init__(self, url: str, authority: Path, token: str) -> None:
        self.url, self.authority, self.token = url, authority, token

    def call(self, method: str, path: str, body: Any = None, token: str | None = None) -> Any:
        """A patch is a merge patch."""
        headers = {"Authorization": f"Bearer {token or self.token}"}
        if method == "PATCH":
            headers["Content-Type"] = "application/merge-patch+json"
        response = requests.request(
            method, self.url + path, json=body, headers=headers, verify=str(self.authority), timeout=60
        )
        if not response.ok:
            raise LabError(f"Kubernetes answered {method} {path} with {response.status_code}: {response.text}")
        return response.json() if response.text.startswith("{") else response.text

    def answers(self, path: str) -> bool:
        with suppress(requests.ConnectionError, LabError):
            return bool(self.call("GET", path))
        return False

    def create(self, manifest: Mapping[str, Any]) -> Any:
        """A field that Kubernetes does not know is an error."""
        version, namespace = manifest["apiVersion"], manifest["metadata"].get("namespace")
        base = f"/apis/{version}" if "/" in version else f"/api/{version}"
        resources = self.call("GET", base)["resources"]
        plural = next(
            each["name"] for each in resources if each["kind"] == manifest["kind"] and "/" not in each["name"]
        )
        scope = f"/namespaces/{namespace}" if namespace else ""
        return self.call("POST", f"{base}{scope}/{plural}?fieldValidation=Strict", manifest)

    def token_of(self, namespace: str, account: str) -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return str(self.call("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"])

    def write_kubeconfig(self, path: Path, token: str) -> Path:
        cluster = {"server": self.url, "certificate-authority": str(self.authority)}
        kubeconfig = {
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": token}}],
        }
        path.write_text(json.dumps(kubeconfig))
        return path


def _etcd_options(directory: Path, clients: str) -> dict[str, object]:
    peers = f"http://127.0.0.1:{free_port()}"
    return {
        "data-dir": directory / "etcd",
        "unsafe-no-fsync": "true",
        **dict.fromkeys(("listen-client-urls", "advertise-client-urls"), clients),
        **dict.fromkeys(("listen-peer-urls", "initial-advertise-peer-urls"), peers),
        "initial-cluster": f"default={peers}",
    }


def _api_options(directory: Path, etcd: str, port: int) -> dict[str, object]:
    key = directory / "key.pem"
    return {
        "etcd-servers": etcd,
        **dict.fromkeys(("bind-address", "advertise-address"), "127.0.0.1"),
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "tls-cert-file": directory / "server.pem",
        **dict.fromkeys(("tls-private-key-file", "service-account-key-file", "service-account-signing-key-file"), key),
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-cluster-ip-range": "10.0.0.0/24",
        "token-auth-file": directory / "tokens.csv",
        "authorization-mode": "RBAC",
    }


@contextmanager
def run_kubernetes(directory: Path) -> Iterator[Kubernetes]:
    programs = conda_programs("kubernetes-server=1.34", "etcd")
    port, etcd, log = free_port(), f"http://127.0.0.1:{free_port()}", directory / "kubernetes.log"
    cluster = Kubernetes(f"https://127.0.0.1:{port}", directory / "authority.pem", secrets.token_hex())
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(str(cluster.authority))
    certificate.cert_chain_pems[0].write_to_path(str(directory / "server.pem"))
    certificate.private_key_pem.write_to_path(str(directory / "key.pem"))
    (directory / "tokens.csv").write_text(f"{cluster.token},admin,1,system:masters\n")
    with ExitStack() as stack:
        for name, options in (
            ("etcd", _etcd_options(directory, etcd)),
            ("kube-apiserver", _api_options(directory, etcd, port)),
        ):
            process = spawn([programs / name, *(f"--{key}={value}" for key, value in options.items())], log)
            # Nothing here is worth the wait for a graceful end.
            stack.callback(process.wait)
            stack.callback(process.kill)
        wait_until(lambda: cluster.answers("/readyz"), f"Kubernetes, whose log is {log}", interval=0.3)
        yield cluster
