"""The controllers' settings. They change how every PCI guest is scheduled, so every host must be ready first."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.errors import AccelError, about
from . import refusals
from .files import Destination, lines_of, text_of
from .theirs import entries, offered

_ALIAS_KEYS = ("name", "resource_class", "traits", "device_type")
Host = Mapping[str, Any]


def _unready(hosts: Mapping[str, Host], nodes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    by_name: dict[str, list[Host]] = {}
    for host in hosts.values():
        for name in {host["name"], host["name"].partition(".")[0]}:
            by_name.setdefault(name, []).append(host)
    for name in (node["name"] for node in nodes if not node["reports_pci"]):
        same_short_name = [host for host in by_name.get(name.partition(".")[0], []) if "." not in host["name"]]
        known = by_name.get(name) or same_short_name
        if not known:
            yield f"{name} reports no PCI device, and its settings were not read. Have it in the group accel_computes."
        for host in known:
            with about(name):
                specs = entries(host["settings"], "device_spec")
                found = [
                    address for address, (_, spec) in offered(specs, host["functions"]).items() if spec.is_reported
                ]
            if found:
                yield (
                    f"{name} offers {', '.join(sorted(found))} without reporting to Placement, so no guest could get "
                    "that any more. Run acme.accel.reshape there, or set its [pci] report_in_placement."
                )


def _aliases(hosts: Mapping[str, Host]) -> list[dict[str, str]]:
    """Without a host's ids, since an entry may be another model on the next."""
    found: dict[str, tuple[str, dict[str, str]]] = {}
    for server, host in hosts.items():
        with about(server):
            ours = [alias for alias in entries(host["settings"], "alias") if alias.is_ours]
        for entry in ours:
            alias = {key: entry.tags.get(key, "") for key in _ALIAS_KEYS}
            first, earlier = found.setdefault(str(alias["name"]), (server, alias))
            if alias != earlier:
                raise AccelError(
                    f"{alias['name']} differs in class or in SR-IOV between {first} and {server}",
                    "One alias cannot cover both, so give one of the two entries another name.",
                )
    return [found[name][1] for name in sorted(found)]


def controller_settings(
    hosts: Mapping[str, Host | None],
    *,
    cloud: Mapping[str, Any],
    settings: Sequence[Mapping[str, Any]],
    file: str,
    kolla: bool,
) -> dict[str, Any]:
    """`hosts` has what nova_info found on each compute host, with its `name`, or None if it could not be read."""
    read = {server: host for server, host in hosts.items() if host}
    destination = Destination(file, kolla, settings)
    try:
        aliases, theirs = _aliases(read), entries(destination.theirs, "alias")
        missing = sorted(set(cloud["alias_traits"]) - {alias["traits"] for alias in aliases})
        problems = [
            *_unready(read, cloud["compute_nodes"]),
            *(f"No host that was read has the alias for {trait}. Include one that has it." for trait in missing),
            *refusals.of_aliases(theirs, aliases, in_placement=True),
        ]
        new = [alias for alias in aliases if alias["name"] not in map(refusals.name_of, theirs)]
        pci = [*lines_of("alias", new), *destination.carried("alias")]
        return {"text": text_of({"pci": pci, "filter_scheduler": ["pci_in_placement = true"]}), "problems": problems}
    except AccelError as error:
        return {"text": None, "problems": [str(error)]}
