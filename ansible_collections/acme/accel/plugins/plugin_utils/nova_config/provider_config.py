"""Nova's provider.yaml, which gives our providers their alias's trait, and may give its compute node a flat count."""

from __future__ import annotations

import copy
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import yaml

from ...module_utils._core.owners import provider_name
from ...module_utils.errors import AccelError


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        raise AccelError(f"{file} is not a provider configuration that Nova would load", "Correct it.") from None


def _our_file(nova: Mapping[str, Any]) -> str:
    return f"{nova['provider_config_dir']['path']}/acme-accel.yaml"


def traits_by_uuid(
    traits: Mapping[str, str], uuids: Mapping[str, str], nova: Mapping[str, Any]
) -> dict[str, str] | None:
    """Our file, unless the host has never needed one. `traits` and `uuids` are by address."""
    if not traits and _our_file(nova) not in (each["file"] for each in nova["provider_configs"]):
        return None
    providers = [
        {"identification": {"uuid": uuids[address]}, "traits": {"additional": [trait]}}
        for address, trait in traits.items()
        if address in uuids
    ]
    document = {"meta": {"schema_version": "1.0", "written_by": "acme.accel"}, "providers": providers}
    return {"file": _our_file(nova), "text": json.dumps(document, indent=2) + "\n"}


def obstacles(
    addresses: Collection[str], uuids: Mapping[str, str], hypervisor: str, nova: Mapping[str, Any]
) -> Iterator[str]:
    """What would keep Nova from reading our file, or from accepting it."""
    if not addresses:
        return
    directory = nova["provider_config_dir"]
    if not directory["is_hosts"]:
        yield (
            f"nova-compute reads its provider configuration from {directory['path']}, which is not that directory on "
            "the host. Mount it there, and give [compute] provider_config_location as a plain, absolute path."
        )
    ours = {provider_name(hypervisor, address): address for address in addresses}
    ours |= {uuids[address]: address for address in addresses if address in uuids}
    for each in (each for each in nova["provider_configs"] if each["file"] != _our_file(nova)):
        with _reading(each["file"]):
            named = {
                name
                for provider in yaml.safe_load(each["text"]).get("providers", [])
                if any(provider.get(part, {}).get("additional") for part in ("traits", "inventories"))
                for name in provider["identification"].values()
            }
        for name in sorted(named & ours.keys()):
            yield (
                f"{each['file']} has an entry for {name}, the provider of {ours[name]}. "
                "Nova allows one for each provider, and acme.accel needs it. Remove yours."
            )


def _without(document: Any, node: Collection[str], names: Collection[str]) -> Any:
    document = copy.deepcopy(document)
    for provider in document.get("providers") or []:
        if {"$COMPUTE_NODE", *node} & set(provider["identification"].values()):
            inventories, traits = provider.get("inventories", {}), provider.get("traits", {})
            if "additional" in inventories:
                kept = (
                    {key: value for key, value in each.items() if key not in names}
                    for each in inventories["additional"]
                )
                inventories["additional"] = [each for each in kept if each]
            if "additional" in traits:
                traits["additional"] = [trait for trait in traits["additional"] if trait not in names]
    return document


def without_flat_counts(
    files: Sequence[Mapping[str, str]], node: Collection[str], names: Collection[str]
) -> list[dict[str, str]]:
    """The files that give the compute node any of these classes and traits, rewritten. `node` is its name and UUID."""
    changed = []
    for each in files:
        with _reading(each["file"]):
            before = yaml.safe_load(each["text"])
            after = _without(before, node, names)
        if after != before:
            changed.append({"file": each["file"], "text": yaml.safe_dump(after, sort_keys=False)})
    return changed
