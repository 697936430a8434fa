"""The few calls to Ironic that the collection makes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

from ..errors import AccelError
from .api import ConductorApi, ForbiddenError, NotFoundError
from .connection import adapter_for, resolve

Node = dict[str, Any]
_LOCKED = 409
# About a minute, with keystoneauth's backoff.
_RETRIES_WHILE_LOCKED = 7


def _path(node: str, *rest: str) -> str:
    return "/".join(["/nodes", quote(node, safe=""), *rest])


class Ironic(ConductorApi):
    NAME, VERSION, VERSION_HEADER = "Ironic", "1.83", "X-OpenStack-Ironic-API-Version"

    def node(self, name: str) -> Node:
        # The newest version, because an older one would hide `disable_power_off`.
        return dict(self.call("GET", _path(name), version="latest"))

    def nodes(self, **query: object) -> Iterator[Node]:
        """By marker: the `next` link may name another address, which must not get the token."""
        while True:
            page = self.call("GET", f"/nodes?{urlencode(query)}")
            yield from page["nodes"]
            if not (page.get("next") and page["nodes"]):
                return
            query["marker"] = page["nodes"][-1]["uuid"]

    def children(self, uuid: str) -> list[Node]:
        return list(self.nodes(parent_node=uuid, detail="true"))

    def nameplate(self, node: Node) -> dict[str, Any]:
        """The `manufacturer`, `product_name` and `serial_number` that inspection found, if there was one."""
        # Ironic may be set to keep no inventories, or to hide them from this user.
        with suppress(NotFoundError, ForbiddenError):
            if node["inspection_finished_at"]:
                found = self.call("GET", _path(node["uuid"], "inventory"))
                return dict((found.get("inventory") or {}).get("system_vendor") or {})
        return {}

    def patch(self, uuid: str, operations: list[dict[str, Any]]) -> None:
        self.call("PATCH", _path(uuid), operations)

    def request_state(self, uuid: str, kind: str, target: str) -> None:
        self.call("PUT", _path(uuid, "states", kind), {"target": target})

    def set_maintenance(self, uuid: str, reason: str) -> None:
        self.call("PUT", _path(uuid, "maintenance"), {"reason": reason})

    def end_maintenance(self, uuid: str) -> None:
        self.call("DELETE", _path(uuid, "maintenance"))


def connect_to_ironic(cloud: object) -> Ironic:
    from keystoneauth1.exceptions import ClientException

    adapter = adapter_for(resolve(cloud, "baremetal"), "baremetal")
    adapter.retriable_status_codes, adapter.status_code_retries = [_LOCKED], _RETRIES_WHILE_LOCKED
    try:
        url = adapter.get_endpoint()
    except ClientException as error:
        raise AccelError(f"Ironic cannot be found: {error}", "Check the cloud's settings.") from error
    if not url:
        raise AccelError("the cloud has no Ironic", "Have it in the catalog, or give baremetal_endpoint_override.")
    return Ironic(adapter, url.rstrip("/").removesuffix("/v1") + "/v1")
