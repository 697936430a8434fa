"""Nova's settings for a host's devices."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ...module_utils.cloud.flavors import Share
from ...module_utils.cloud.placement import ALIAS_TRAIT, BY_UUID
from ...module_utils.errors import AccelError


def _specs(device: Mapping[str, Any], resource_class: str, one_time_use: bool) -> list[dict[str, str]]:
    shared = device["virtual_functions"]
    return [
        {
            "address": each["address"],
            "vendor_id": device["vendor_id"],
            "product_id": each["device_id"],
            "resource_class": resource_class,
            "traits": ",".join(device["traits"]),
            # On a virtual function this tag, even as false, keeps nova-compute from starting.
            **({} if shared or not one_time_use else {"one_time_use": "true"}),
            # Or libvirt could hand a card that a tenant has touched to the host's driver.
            "managed": "no",
        }
        for each in (device["parts"] if shared else [device])
    ]


def alias_trait(device: Mapping[str, Any]) -> str:
    return str(next(trait for trait in device["traits"] if trait.startswith(ALIAS_TRAIT)))


def _alias(device: Mapping[str, Any], resource_class: str) -> dict[str, str]:
    # Nova gives out a device that is capable of SR-IOV only to an alias that asks for one.
    kind = "VF" if device["virtual_functions"] else "PF" if device["sriov"] == "pf" else "PCI"
    trait = alias_trait(device)
    return {"name": device["name"], "resource_class": resource_class, "traits": trait, "device_type": f"type-{kind}"}


def _finds(alias: Mapping[str, str], spec: Mapping[str, str]) -> bool:
    return set(alias["traits"].split(",")) <= set(spec["traits"].split(","))


def _narrowed(aliases: Mapping[str, dict[str, str]], shares: Iterable[Share]) -> list[dict[str, str]]:
    """For the flavors that ask for only some of an entry's devices."""
    return [
        {**aliases[share.name], "name": name, "traits": ",".join([aliases[share.name]["traits"], *share.traits])}
        for name, share in sorted({share.alias: share for share in shares}.items())
        if share.traits and share.name in aliases
    ]


def _with_ids(alias: dict[str, str], specs: list[dict[str, str]]) -> dict[str, str]:
    """Unless its own files set pci_in_placement, nova-compute does not start with an alias that has no ids."""
    models = {(spec["vendor_id"], spec["product_id"]) for spec in specs if _finds(alias, spec)}
    return {**alias, **dict(zip(("vendor_id", "product_id"), models.pop()))} if len(models) == 1 else alias


def _without_alias_trait(spec: dict[str, str]) -> dict[str, str]:
    """Nova gives a device_spec's traits to a provider that it makes anew, which is born open."""
    traits = (BY_UUID if trait.startswith(ALIAS_TRAIT) else trait for trait in spec["traits"].split(","))
    return {**spec, "traits": ",".join(traits)}


def pci_settings(
    devices: Sequence[Mapping[str, Any]],
    classes: Mapping[str, str],
    reusable: Collection[str] = (),
    shares: Iterable[Share] = (),
    by_uuid: Collection[str] = (),
) -> dict[str, Any]:
    """Those at the `reusable` addresses get no one_time_use yet, and those `by_uuid` not their alias's trait."""
    specs = []
    aliases: dict[str, dict[str, str]] = {}
    mdev_parents: dict[str, dict[str, None]] = {}
    for device in devices:
        mdevs = [part for part in device["parts"] if part["mdev"]] if device["virtual_functions"] else []
        for part in mdevs:
            mdev_parents.setdefault(part["vgpu_type"], {})[part["address"]] = None
        if mdevs:
            continue
        specs += _specs(device, classes[device["address"]], device["address"] not in reusable)
        alias = _alias(device, classes[device["address"]])
        if aliases.setdefault(device["name"], alias) != alias:
            raise AccelError(
                f"{device['name']}: its devices differ in class or in SR-IOV, which one alias cannot",
                "Split the entry in two.",
            )
    mdev_types = {kind: list(parents) for kind, parents in mdev_parents.items()}
    narrowed = [alias for alias in _narrowed(aliases, shares) if any(_finds(alias, spec) for spec in specs)]
    return {
        "device_spec": [_without_alias_trait(spec) if spec["address"] in by_uuid else spec for spec in specs],
        "alias": [_with_ids(each, specs) for each in (*aliases.values(), *narrowed)],
        "mdev_types": mdev_types,
    }
