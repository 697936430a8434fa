"""The few calls to Cyborg that the collection makes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from ..errors import AccelError
from .api import ConductorApi, ForbiddenError, UnauthorizedError
from .connection import adapter_for, has_keystone, resolve

Request = dict[str, Any]
_REQUESTS = "/accelerator_requests"
_BINDING = ("hostname", "device_rp_uuid", "instance_uuid")


class ServiceTokenError(AccelError):
    def __init__(self, why: str) -> None:
        super().__init__(
            f"Cyborg binds and unbinds only for a caller with a service token, even an admin, and {why}",
            "Give `service_cloud` a login that has the role service, as Nova's own has.",
        )


class Cyborg(ConductorApi):
    NAME, VERSION = "Cyborg", "accelerator 2.1"

    def __init__(self, adapter: Any, url: str, has_service_token: bool) -> None:
        super().__init__(adapter, url)
        self._has_service_token = has_service_token

    @property
    def project(self) -> str | None:
        """None without Keystone."""
        return self._adapter.get_project_id() or None

    def require_service_token(self) -> None:
        if not self._has_service_token:
            raise ServiceTokenError("none was given")

    def call(self, method: str, path: str, body: Any = None, version: str | None = None) -> Any:
        try:
            return super().call(method, path, body, version)
        except (ForbiddenError, UnauthorizedError) as error:
            # By its settings, a service token without the role spoils the whole request, or counts as none.
            is_spoilt = isinstance(error, UnauthorizedError) and self._has_service_token
            if is_spoilt or "Use the Compute API" in error.cause:
                raise ServiceTokenError("it did not accept this one") from error
            raise

    def profile(self, name: str) -> dict[str, Any] | None:
        found = self.call("GET", f"/device_profiles?{urlencode({'name': name})}")["device_profiles"]
        return next((each for each in found if each["name"] == name), None)

    def requests(self) -> list[Request]:
        """Every project's for an admin, and otherwise the caller's own."""
        return list(self.call("GET", _REQUESTS)["arqs"])

    def create_requests(self, profile: str) -> list[Request]:
        return list(self.call("POST", _REQUESTS, {"device_profile_name": profile})["arqs"])

    def bind(self, providers: Mapping[str, str], hypervisor: str, instance: str) -> None:
        """`providers` has a provider's UUID for each request's."""
        patches = {
            request: [
                {"op": "add", "path": f"/{field}", "value": value}
                for field, value in zip(_BINDING, (hypervisor, provider, instance))
            ]
            for request, provider in providers.items()
        }
        self.call("PATCH", _REQUESTS, patches)

    def unbind(self, requests: Iterable[str]) -> None:
        patches = {request: [{"op": "remove", "path": f"/{field}"} for field in _BINDING] for request in requests}
        if patches:
            self.call("PATCH", _REQUESTS, patches)

    def delete_requests(self, requests: Iterable[str]) -> None:
        for request in requests:
            self.call("DELETE", f"{_REQUESTS}?{urlencode({'arqs': request})}")


def connect_to_cyborg(cloud: object, service_cloud: object) -> Cyborg | None:
    from keystoneauth1.exceptions import ClientException, EndpointNotFound
    from keystoneauth1.service_token import ServiceTokenAuthWrapper

    settings = resolve(cloud, "accelerator")
    # Without Keystone there is no catalog, and the entry's one endpoint is Placement's.
    if not has_keystone(settings) and not settings["endpoint_override"]:
        return None
    adapter = adapter_for(settings, "accelerator")
    try:
        endpoint = adapter.get_endpoint()
    except EndpointNotFound:
        return None
    except ClientException as error:
        raise AccelError(f"Cyborg cannot be looked up: {error}", "Check the cloud's settings.") from error
    if service_cloud:
        adapter.auth = ServiceTokenAuthWrapper(adapter.session.auth, adapter_for(resolve(service_cloud)).session.auth)
    return Cyborg(adapter, endpoint.rstrip("/").removesuffix("/v2") + "/v2", bool(service_cloud))
