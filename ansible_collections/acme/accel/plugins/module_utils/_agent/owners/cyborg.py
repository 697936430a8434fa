"""Cyborg, which makes its providers itself, and names them after a setting of its own."""

from __future__ import annotations

from typing import Any

from ..._core.owners import CYBORG, has_cyborgs_uuid
from .base import Owner


class Cyborg(Owner):
    NAME = CYBORG
    UNDER = "cyborg@"
    NO_PROVIDER = "Cyborg reports no provider for it. Check cyborg-agent, and run acme.accel.protect."
    NOT_ADOPTED = "its provider is new, and lacks its entry's trait. Run acme.accel.protect."
    makes_providers_open = True

    def provider_for(self, hypervisor: str, address: str) -> str:
        return self.UNDER + hypervisor

    def hypervisor_in(self, provider: str) -> str:
        return provider.removeprefix(self.UNDER)

    def is_provider(self, summary: dict[str, Any], provider: str, address: str) -> bool:
        return summary["name"].endswith(f"_{address}") and has_cyborgs_uuid(summary["name"], summary["uuid"])
