"""One cloud's services, each logged in to when it is first needed."""

from __future__ import annotations

from functools import cached_property

from ..errors import AccelError
from .compute import Compute, connect_to_nova
from .connection import adapter_for, connect, has_keystone, keystone_url, resolve
from .cyborg import Cyborg, connect_to_cyborg
from .identity import Identity
from .limits import Limits
from .placement import Placement


class Services:
    def __init__(self, cloud: object, service_cloud: object = None) -> None:
        self._cloud, self._service_cloud = cloud, service_cloud

    @cached_property
    def placement(self) -> Placement:
        return connect(resolve(self._cloud))

    @cached_property
    def nova(self) -> Compute:
        return connect_to_nova(self._cloud)

    @cached_property
    def cyborg_if_deployed(self) -> Cyborg | None:
        return connect_to_cyborg(self._cloud, self._service_cloud)

    @property
    def cyborg(self) -> Cyborg:
        if self.cyborg_if_deployed is None:
            raise AccelError(
                "the cloud has no Cyborg", "Have it in the catalog, or give accelerator_endpoint_override."
            )
        return self.cyborg_if_deployed

    @property
    def has_keystone(self) -> bool:
        return has_keystone(resolve(self._cloud, "identity"))

    @cached_property
    def identity(self) -> Identity:
        if not self.has_keystone:
            raise AccelError("the cloud has no Keystone, which is what holds limits", "Check the cloud's settings.")
        settings = resolve(self._cloud, "identity")
        return Identity(adapter_for(settings, "identity"), keystone_url(settings))

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.identity, self.identity.compute_endpoint(resolve(self._cloud, "compute")["region_name"]))
