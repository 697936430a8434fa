"""What the service knows of one device's provider, and the few requests that keep that current."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..cloud import baselines
from ..cloud.api import ForbiddenError, UnauthorizedError
from ..cloud.placement import Placement, Provider
from . import host, pacing
from .owners import owner_of
from .seen import Cloud
from .states import ASSIGNED, Entry

REFUSAL_LASTS = 3600


class ProviderView:
    def __init__(self, placement: Callable[[], Placement]) -> None:
        self._placement = placement
        self._cloud: Cloud | None = None
        self._known_at = 0.0
        self._refused: tuple[object, float, str] | None = None

    def forget(self) -> None:
        self._cloud = None

    def _summary(self, entry: Entry, fresh: bool) -> tuple[float, dict[str, Any] | None, set[str]]:
        owner, name = owner_of(entry), entry.provider or ""
        listed_at, tree = pacing.listing(self._placement(), owner.hypervisor_in(name), fresh)
        own = next((each for each in tree if owner.is_provider(each, name, entry.address)), None)
        return listed_at, own, {each["uuid"] for each in tree}

    def _is_allocated_in(self, tree: set[str], entry: Entry) -> bool:
        if entry.state != ASSIGNED or entry.tenant is None:
            return False
        return bool(tree & self._placement().allocations_of(entry.tenant)["allocations"].keys())

    def _circumstances(self, provider: Provider | None) -> object:
        """A refusal stands until one of these changes."""
        return provider and provider.uuid, self._placement(), host.last_request()

    def _with_refusal(self, cloud: Cloud) -> Cloud:
        circumstances, until, refusal = self._refused or (None, 0, None)
        stands = time.monotonic() < until and circumstances == self._circumstances(cloud.provider)
        return cloud._replace(refusal=refusal if stands else None)

    def read(self, entry: Entry) -> Cloud:
        self.forget()
        _, summary, tree = self._summary(entry, fresh=True)
        cloud = Cloud(self._placement().read(summary) if summary else None)
        if cloud.provider and not cloud.provider.consumers:
            cloud = cloud._replace(tenant_is_allocated_here=self._is_allocated_in(tree, entry))
        if cloud.provider and entry.past:
            cloud = cloud._replace(
                has_this_baseline=baselines.agrees(self._placement(), cloud.provider, entry.baseline)
            )
        self._cloud, self._known_at = cloud, time.monotonic()
        return self._with_refusal(cloud)

    def _has_changed(self, cloud: Cloud, entry: Entry, check_allocation: bool) -> bool:
        provider = cloud.provider
        listed_at, summary, tree = self._summary(entry, fresh=False)
        listed = summary and f"{summary['uuid']}/{summary['generation']}"
        if listed_at > self._known_at and listed != (provider and provider.version):
            return True
        # Freeing an allocation leaves the generation as it is.
        if check_allocation and provider and provider.consumers:
            return not self._placement().is_allocated(provider.uuid)
        return check_allocation and cloud.tenant_is_allocated_here and not self._is_allocated_in(tree, entry)

    def recall(self, entry: Entry, check_allocation: bool) -> Cloud:
        """Good enough to see that nothing is to be done, and never to act on."""
        if self._cloud is None or self._has_changed(self._cloud, entry, check_allocation):
            return self.read(entry)
        return self._with_refusal(self._cloud)

    def write(self, cloud: Cloud, closed: bool, quarantined: bool) -> Cloud:
        """With the generation that was read, so it fails if anything has claimed the provider since."""
        provider = cloud.provider
        assert provider
        inventories = provider.inventories_if(closed, quarantined)
        self.forget()
        try:
            self._placement().put(provider.uuid, provider.generation, "inventories", inventories)
            cloud = cloud._replace(
                provider=replace(provider, generation=provider.generation + 1, inventories=inventories)
            )
        except (UnauthorizedError, ForbiddenError):
            refusal = (
                "Placement refuses the host's write to its provider, as it does to a new one. Run acme.accel.site."
            )
            self._refused = self._circumstances(provider), time.monotonic() + REFUSAL_LASTS, refusal
        self._cloud, self._known_at = cloud, time.monotonic()
        return self._with_refusal(cloud)
