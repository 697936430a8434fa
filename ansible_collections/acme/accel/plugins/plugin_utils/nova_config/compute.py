"""nova-compute's settings, or why it cannot have them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ...module_utils._core.owners import NOVA
from ...module_utils.errors import AccelError
from ...module_utils.tenancy import flavor
from . import provider_config, refusals
from .files import Destination, lines_of, plain, text_of
from .ours import alias_trait, pci_settings
from .theirs import entries, schedules_in_placement


def _text(pci: Mapping[str, Any], destination: Destination) -> str:
    defined = {refusals.name_of(alias) for alias in entries(destination.theirs, "alias")}
    types = {plain(kind): ",".join(map(plain, parents)) for kind, parents in pci["mdev_types"].items()}
    return text_of(
        {
            # Even with no device left: Nova does not start if this is turned off again.
            "pci": [
                "report_in_placement = true",
                *lines_of("device_spec", pci["device_spec"]),
                *lines_of("alias", [alias for alias in pci["alias"] if alias["name"] not in defined]),
                *destination.carried("device_spec", "alias"),
            ],
            "devices": [f"enabled_mdev_types = {','.join(types)}"] if types else [],
            **{f"mdev_{kind}": [f"device_addresses = {parents}"] for kind, parents in types.items()},
        }
    )


def compute_settings(
    devices: Sequence[Mapping[str, Any]],
    *,
    classes: Mapping[str, str],
    nova: Mapping[str, Any],
    file: str,
    hypervisor: str,
    uuids: Mapping[str, str],
    overrides: Sequence[Mapping[str, Any]] | None = None,
    leaving: Collection[str] = (),
    reusable: Collection[str] = (),
    flavors: Sequence[object] = (),
) -> dict[str, Any]:
    """`devices` are all that are declared, whoever owns them. `overrides` are kolla's settings, where it deploys."""
    destination = Destination(file, overrides is not None, nova["settings"] if overrides is None else overrides)
    try:
        for_nova = [each for each in devices if each["owner"] == NOVA and each["address"] not in leaving]
        # kolla has no override for a provider configuration.
        whole = [] if destination.kolla else [each for each in for_nova if not each["virtual_functions"]]
        by_uuid = {each["address"]: alias_trait(each) for each in whole}
        shares = [share for each in flavors for share in flavor(each).shares]
        pci = pci_settings(for_nova, classes, reusable, shares, by_uuid)
        specs, aliases = (entries(destination.theirs, option) for option in ("device_spec", "alias"))
        deployed = [spec.tags for spec in entries(nova["settings"], "device_spec") if spec.is_ours] == pci[
            "device_spec"
        ]
        problems = [
            *([] if deployed or not pci["device_spec"] else refusals.of_version(nova["version"])),
            *refusals.of_overlaps(specs, devices, nova["functions"]),
            *refusals.of_reporting(specs, nova["functions"]),
            *refusals.of_aliases(aliases, pci["alias"], schedules_in_placement(destination.theirs)),
            *provider_config.obstacles(by_uuid, uuids, hypervisor, nova),
        ]
        return {
            "text": _text(pci, destination),
            "provider_config": provider_config.traits_by_uuid(by_uuid, uuids, nova),
            "problems": problems,
            "deployed": deployed,
        }
    except AccelError as error:
        return {"text": None, "provider_config": None, "problems": [str(error)], "deployed": False}
