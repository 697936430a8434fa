"""A device's firmware baseline, kept on its provider so that it outlasts the host's ledger.

It is an aggregate, which Nova and Cyborg leave alone, and which the controller writes but a host can only ask about.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping

from .placement import Placement, Provider

# Providers hold these, so they never change. The last digit of the prefix is the format.
_PREFIX = "acce1ba1"
_HAS_BASELINE = f"{_PREFIX}-0000-5000-8000-000000000000"


def _aggregate_of(baseline: Mapping[str, str]) -> str:
    digest = uuid.uuid5(uuid.UUID(_HAS_BASELINE), json.dumps(dict(baseline), sort_keys=True))
    return _PREFIX + str(digest)[len(_PREFIX) :]


def agrees(placement: Placement, provider: Provider, baseline: Mapping[str, str]) -> bool | None:
    """None if the provider keeps no baseline."""
    if placement.search(uuid=provider.uuid, member_of=_aggregate_of(baseline)):
        return True
    return False if placement.search(uuid=provider.uuid, member_of=_HAS_BASELINE) else None


def lacking(placement: Placement, root: str, baselines: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Those of these providers that do not keep their baseline yet. Like devices cost one request together."""
    wanted = {provider: _aggregate_of(baseline) for provider, baseline in baselines.items()}
    members = {
        aggregate: {each["uuid"] for each in placement.search(in_tree=root, member_of=aggregate)}
        for aggregate in set(wanted.values())
    }
    return [provider for provider, aggregate in wanted.items() if provider not in members[aggregate]]


def keep(placement: Placement, provider: str, baseline: Mapping[str, str]) -> None:
    found = placement.call("GET", f"/resource_providers/{provider}/aggregates")
    others = [each for each in found["aggregates"] if not each.startswith(_PREFIX)]
    aggregates = sorted([*others, _HAS_BASELINE, _aggregate_of(baseline)])
    placement.put(provider, found["resource_provider_generation"], "aggregates", aggregates)
