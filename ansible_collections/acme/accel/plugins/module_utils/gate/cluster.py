"""The few calls to Kubernetes that the collection makes. Its client finds the credentials and sets up TLS."""

from __future__ import annotations

import io
import json
from base64 import b64decode
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from typing import Any
from urllib.parse import quote, urlencode

from ..errors import AccelError

Document = dict[str, Any]
TIMEOUT = 30


class RejectedError(AccelError):
    """Kubernetes answers a failed `test` as it does an invalid change."""


def _is_by_token(options: Mapping[str, Any]) -> bool:
    return bool(options["host"]) and not options["kubeconfig"]


def _configuration(options: Mapping[str, Any]) -> Any:
    from kubernetes import client, config
    from yaml import YAMLError

    settings = client.Configuration()
    if _is_by_token(options):
        settings.host = options["host"] if "://" in options["host"] else f"https://{options['host']}"
        settings.ssl_ca_cert, settings.verify_ssl = options["ca_cert"] or None, options["validate_certs"]
        return settings
    chosen = {"config_file": options["kubeconfig"], "context": options["context"]}
    try:
        # It announces on standard output that it tries the pod's own account.
        with redirect_stdout(io.StringIO()):
            config.load_config(client_configuration=settings, **{key: value for key, value in chosen.items() if value})
    except (config.ConfigException, TypeError) as error:
        raise AccelError(f"no cluster is configured: {error}", "Give `kubeconfig`, or set KUBECONFIG.") from error
    except YAMLError:
        # Its message would quote the file, which holds keys.
        raise AccelError("the kubeconfig is not valid YAML", "Correct it.") from None
    return settings


def _hosts_path(namespace: str | None) -> str:
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"/apis/metal3.io/v1alpha1{scope}/baremetalhosts"


class Cluster:
    def __init__(self, options: Mapping[str, Any]) -> None:
        from kubernetes.client.rest import RESTClientObject

        self._settings = _configuration(options)
        self._token = _is_by_token(options) and options["api_key"]
        self._pool = RESTClientObject(self._settings).pool_manager

    def _call(self, method: str, path: str, patch: object = None) -> Document:
        from urllib3.exceptions import HTTPError

        headers = {each["key"]: each["value"] for each in self._settings.auth_settings().values()}
        if self._token:
            headers = {"Authorization": f"Bearer {self._token.strip()}"}
        headers |= {"Accept": "application/json", "Content-Type": "application/json-patch+json"}
        url, body = self._settings.host.rstrip("/") + path, None if patch is None else json.dumps(patch)
        try:
            response = self._pool.request(method, url, body=body, headers=headers, timeout=TIMEOUT, redirect=False)
            answer: Document = json.loads(response.data)
        except (HTTPError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise AccelError(
                f"Kubernetes at {self._settings.host} cannot be asked: {error}", "Check its address and its authority."
            ) from error
        if response.status < 300:
            return answer
        raise (RejectedError if response.status in (409, 422) else AccelError)(
            f"Kubernetes answered {method} {path} with HTTP {response.status}: {answer.get('message')}",
            "Check the name, the namespace and the account's role.",
        )

    def host(self, namespace: str, name: str) -> Document:
        return self._call("GET", f"{_hosts_path(namespace)}/{quote(name, safe='')}")

    def hosts(self, namespace: str | None, **query: object) -> Iterator[Document]:
        while True:
            page = self._call("GET", f"{_hosts_path(namespace)}?{urlencode(query)}")
            yield from page["items"]
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    def patch_host(self, namespace: str, name: str, operations: list[Document]) -> Document:
        return self._call("PATCH", f"{_hosts_path(namespace)}/{quote(name, safe='')}", operations)

    def login(self, namespace: str, secret: str) -> dict[str, str]:
        """Trimmed, as Metal3 does: `echo` leaves a newline in many a Secret."""
        path = f"/api/v1/namespaces/{quote(namespace, safe='')}/secrets/{quote(secret, safe='')}"
        data = self._call("GET", path).get("data") or {}
        login = {key: b64decode(data.get(key, "")).decode(errors="replace").strip() for key in ("username", "password")}
        if not all(login.values()):
            raise AccelError(f"the Secret {secret} lacks `username` or `password`", "Give it both.")
        return login
