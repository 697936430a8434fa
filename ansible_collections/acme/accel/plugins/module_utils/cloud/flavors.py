"""A flavor's extra specs from the devices that it is to have: an alias for Nova's, and a profile for Cyborg's."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..errors import AccelError, about
from . import profiles
from .compute import Compute
from .placement import ALIAS_TRAIT, PROFILE_TRAIT, Placement, name_in_trait
from .services import Services

ALIAS_SPEC, PROFILE_SPEC = "pci_passthrough:alias", "accel:device_profile"


@dataclass(frozen=True)
class Share:
    """What a flavor has of one entry of accel_devices."""

    name: str
    count: int
    traits: tuple[str, ...]
    bitstream: str | None

    @property
    def alias(self) -> str:
        """A flavor's own traits are asked of the compute node, so a device's need an alias of their own."""
        return "+".join([self.name, *self.traits])


@dataclass(frozen=True)
class Flavor:
    name: str
    shares: Sequence[Share]
    size: Mapping[str, int]


def _providers(placement: Placement, share: Share) -> tuple[str, list[dict[str, Any]]]:
    """The trait of its entry, which tells the owner, and the providers that would do."""
    candidates = [prefix + name_in_trait(share.name) for prefix in (ALIAS_TRAIT, PROFILE_TRAIT)]
    in_use = [trait for trait in candidates if trait in placement.traits_in_use(trait)]
    if not in_use:
        raise AccelError(
            "Placement has no device of this entry", "Check its name in accel_devices, and run acme.accel.site first."
        )
    if len(in_use) > 1:
        raise AccelError("Nova has it on some hosts, and Cyborg on others", "Give the two entries different names.")
    known = all(trait in placement.traits_in_use(trait) for trait in share.traits)
    providers = placement.search(required=",".join([*in_use, *share.traits])) if known else []
    if not providers:
        raise AccelError(f"none of its devices has {' and '.join(share.traits)}", "See acme.accel.placement_info.")
    return in_use[0], providers


def _groups(placement: Placement, share: Share, entry: str, providers: Sequence[Mapping[str, Any]]) -> list[Any]:
    one_for_each_host = {each["root_provider_uuid"]: each["uuid"] for each in providers}
    classes = sorted({name for uuid in one_for_each_host.values() for name in placement.classes_of(uuid)})
    if len(classes) != 1:
        raise AccelError(f"Cyborg offers it as {' and as '.join(classes)}", "Enable the same drivers on all its hosts.")
    group = {
        f"resources:{classes[0]}": "1",
        **{f"trait:{trait}": "required" for trait in (entry, *share.traits)},
        **({"accel:bitstream_id": share.bitstream} if share.bitstream else {}),
    }
    # One group for each device, because a group never spans two providers.
    return profiles.parse_groups([group] * share.count)


def _alias(share: Share, known: Collection[str] | None) -> str:
    if share.bitstream:
        raise AccelError("Nova cannot load a bitstream", "Leave it out, and have the `fpga` scrub step load it.")
    if known is not None and share.alias not in known:
        visible = "With accel_flavors set for the servers too, run acme.accel.site and" if share.traits else "Run"
        raise AccelError(f"Nova's API lacks the alias {share.alias}", f"{visible} acme.accel.controllers.")
    return f"{share.alias}:{share.count}"


def _fits_a_host(placement: Placement, share: Share, providers: Sequence[Mapping[str, Any]]) -> bool:
    ((_, most),) = Counter(each["root_provider_uuid"] for each in providers).most_common(1)
    return most * sum(placement.classes_of(providers[0]["uuid"]).values()) >= share.count


def _profile_name(shares: Sequence[Share], groups: Sequence[Any]) -> str:
    """By its content, so that a changed flavor gets a new profile, and shelved guests keep the one that they had."""
    digest = hashlib.sha256(json.dumps(groups, sort_keys=True).encode()).hexdigest()[:8]
    return "_".join(f"{share.name.replace('.', '_')}-x{share.count}" for share in shares)[:200] + f"-{digest}"


def _find(nova: Compute, flavor: Flavor) -> dict[str, Any] | None:
    found = [each for each in nova.flavors() if each["name"] == flavor.name]
    if not found and not flavor.size:
        raise AccelError("Nova has no such flavor", "Make it, or give its vcpus, ram and disk.")
    for each in found:
        if any(each[key] != value for key, value in flavor.size.items()):
            raise AccelError("it has another size, which Nova cannot change", "Give the new one another name.")
    return found[0] if found else None


def _ours(flavor: Mapping[str, Any] | None) -> dict[str, str]:
    specs = flavor["extra_specs"] if flavor else {}
    return {key: specs[key] for key in (ALIAS_SPEC, PROFILE_SPEC) if key in specs}


def _write(nova: Compute, flavor: Flavor, found: Mapping[str, Any] | None, specs: Mapping[str, str]) -> None:
    made = found or nova.call("POST", "/flavors", {"flavor": {"name": flavor.name, **flavor.size}})["flavor"]
    path = f"/flavors/{quote(made['id'], safe='')}"
    nova.call("POST", f"{path}/os-extra_specs", {"extra_specs": specs})
    for key in _ours(found).keys() - specs.keys():
        nova.call("DELETE", f"{path}/os-extra_specs/{key}")
    if _ours(nova.call("GET", path)["flavor"]) != specs:
        raise AccelError("its extra specs do not read back from Nova", "Find what else writes to them.")


def apply(services: Services, flavor: Flavor, aliases: Collection[str] | None, check_mode: bool) -> dict[str, Any]:
    placement, requests, groups, cyborgs, warnings = services.placement, [], [], [], []
    for share in flavor.shares:
        with about(share.name):
            entry, providers = _providers(placement, share)
            if entry.startswith(ALIAS_TRAIT):
                requests.append(_alias(share, aliases))
            else:
                groups += _groups(placement, share, entry, providers)
                cyborgs.append(share)
        if not _fits_a_host(placement, share, providers):
            warnings.append(f"{flavor.name}: no host seems to have {share.count} of {share.name}.")
    found = _find(services.nova, flavor)
    specs = {ALIAS_SPEC: ",".join(requests)} if requests else {}
    profile = {"changed": False, "profile": None}
    if groups:
        specs[PROFILE_SPEC] = _profile_name(cyborgs, groups)
        profile = profiles.ensure(services.cyborg, specs[PROFILE_SPEC], groups, None, check_mode)
    if _ours(found) != specs and not check_mode:
        _write(services.nova, flavor, found, specs)
    return {
        "changed": _ours(found) != specs or profile["changed"],
        "extra_specs": specs,
        "profile": profile["profile"],
        "warnings": warnings,
        "diff": {"before": _ours(found), "after": {**specs, **({"groups": groups} if profile["changed"] else {})}},
    }
