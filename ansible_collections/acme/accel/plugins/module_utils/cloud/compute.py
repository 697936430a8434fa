"""The few calls to Nova's API that the collection makes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from .api import Api, NotFoundError, VersionError
from .connection import adapter_for, resolve

PAUSED_FOR_RESHAPE = "acme.accel.reshape is under way. Run it again to finish."


class Compute(Api):
    # The first version at which a flavor comes with its extra specs.
    NAME, VERSION = "Nova", "compute 2.61"

    def flavors(self) -> Iterator[dict[str, Any]]:
        query = {"is_public": "None"}
        while page := self.call("GET", f"/flavors/detail?{urlencode(query)}")["flavors"]:
            yield from page
            query["marker"] = page[-1]["id"]

    def has_version(self, version: str) -> bool:
        try:
            self.call("GET", "/flavors?limit=1", version=f"compute {version}")
        except VersionError:
            return False
        return True

    def has_server(self, uuid: str) -> bool:
        try:
            self.call("GET", f"/servers/{quote(uuid, safe='')}")
        except NotFoundError:
            return False
        return True

    def unconfirmed_moves(self) -> dict[str, str]:
        """By each migration's UUID, which holds the old allocation meanwhile, its guest's."""
        return {
            each["uuid"]: each["instance_uuid"]
            for each in self.call("GET", "/os-migrations?status=finished")["migrations"]
        }

    def _hypervisor(self, node: str) -> dict[str, Any]:
        return dict(self.call("GET", f"/os-hypervisors/{node}")["hypervisor"])

    def is_paused(self, node: str) -> bool:
        """By a reshape, and not by an operator."""
        return bool(self._hypervisor(node)["service"]["disabled_reason"] == PAUSED_FOR_RESHAPE)

    def is_enabled(self, node: str) -> bool:
        return bool(self._hypervisor(node)["status"] == "enabled")

    def set_paused(self, node: str, paused: bool) -> None:
        body = {"status": "disabled", "disabled_reason": PAUSED_FOR_RESHAPE} if paused else {"status": "enabled"}
        self.call("PUT", f"/os-services/{self._hypervisor(node)['service']['id']}", body)


def connect_to_nova(cloud: object, session: Any = None) -> Compute:
    return Compute(adapter_for(resolve(cloud, "compute"), "compute", session))
