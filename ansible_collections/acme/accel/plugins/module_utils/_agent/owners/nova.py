"""Nova, which adopts a provider that is named after the compute node and the address."""

from __future__ import annotations

from typing import Any

from ..._core.owners import NOVA, provider_name
from .base import Owner


class Nova(Owner):
    NAME = NOVA
    NO_PROVIDER = "Placement has no provider {}. Run acme.accel.register."
    NOT_ADOPTED = "Nova has not adopted its provider with one_time_use. Run acme.accel.register."

    def provider_for(self, hypervisor: str, address: str) -> str:
        return provider_name(hypervisor, address)

    def hypervisor_in(self, provider: str) -> str:
        return provider.rpartition("_")[0]

    def is_provider(self, summary: dict[str, Any], provider: str, address: str) -> bool:
        return bool(summary["name"] == provider)
