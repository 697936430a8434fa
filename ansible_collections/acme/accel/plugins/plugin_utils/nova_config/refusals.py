"""What would keep a Nova service from starting with our settings, or give a device to two masters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .theirs import Entry, Function, matched, offered

FIRST_WITH_ONE_TIME_USE = 32
_IDS = ("vendor_id", "product_id")


def of_version(version: str | None) -> Iterator[str]:
    major = (version or "").partition(".")[0]
    if not major.isdecimal():
        yield "Nova's version cannot be found. Start nova-compute, or set accel_nova_version."
    # Until 2015, its versions were years.
    elif not FIRST_WITH_ONE_TIME_USE <= int(major) < 2000:
        yield f"Nova {version} has no one_time_use, and would hand a used device on. Upgrade it to 32 or later."


def of_overlaps(
    specs: Sequence[Entry], devices: Sequence[Mapping[str, Any]], functions: Sequence[Function]
) -> Iterator[str]:
    declared = {device["address"] for device in devices}
    ours = [each for each in functions if declared & {each["address"], each["parent"]}]
    for spec in specs:
        taken = [each["address"] for each in matched(spec, ours)]
        if taken:
            yield (
                f"The device_spec in {spec.place} also matches {', '.join(taken)}. "
                "Remove or narrow it, but leave restarting nova-compute to acme.accel."
            )


def of_reporting(specs: Sequence[Entry], functions: Sequence[Function]) -> Iterator[str]:
    """Nova accepts all of these only for as long as report_in_placement is off."""
    for spec in specs:
        if "devname" in spec.tags:
            yield f"The device_spec in {spec.place} uses devname, which report_in_placement forbids. Use an address."
    reported = {address: pair for address, pair in offered(specs, functions).items() if pair[1].is_reported}
    pools: dict[str, list[tuple[Function, Entry]]] = {}
    for function, spec in reported.values():
        if function["parent"]:
            pools.setdefault(function["parent"], []).append((function, spec))
    for parent, pool in pools.items():
        places = " and ".join(sorted({spec.place for _, spec in pool}))
        kinds = {
            (str(spec.tags.get("resource_class") or each["product_id"]), str(spec.tags.get("traits")))
            for each, spec in pool
        }
        if parent in reported:
            yield f"{parent} is offered both whole and, by {places}, as virtual functions. Keep one of the two."
        elif len(kinds) > 1:
            yield f"The virtual functions of {parent} differ in class or traits, in {places}. Make them the same."
        elif any("one_time_use" in spec.tags for _, spec in pool):
            yield f"The virtual functions of {parent} have one_time_use, in {places}. Remove it."


def name_of(alias: Entry) -> str:
    return str(alias.tags.get("name", "")).strip()


def means_the_same(theirs: Entry, ours: Mapping[str, str]) -> bool:
    return all(theirs.tags.get(key) == value for key, value in ours.items() if key not in _IDS)


def of_aliases(theirs: Sequence[Entry], ours: Sequence[Mapping[str, str]], in_placement: bool) -> Iterator[str]:
    """`in_placement` is whether the service will have pci_in_placement."""
    by_name = {alias["name"]: alias for alias in ours}
    counts = Counter(map(name_of, theirs))
    for alias in theirs:
        name, has_ids = name_of(alias), all(key in alias.tags for key in _IDS)
        if name in by_name and not means_the_same(alias, by_name[name]):
            yield f"The alias {name} is already defined in {alias.place}. Remove that, or give the entry another name."
        elif in_placement and counts[name] > 1:
            yield f"The alias {name} in {alias.place} is one of several, and pci_in_placement allows one. Merge them."
        elif not has_ids and not (in_placement and "resource_class" in alias.tags):
            yield f"The alias {name} in {alias.place} needs a vendor_id and a product_id. Add them."
    for name, own in by_name.items():
        if not in_placement and "product_id" not in own:
            yield (
                f"{name} has several models, which nova-compute takes in one alias only with pci_in_placement. "
                "Split the entry, or set [filter_scheduler] pci_in_placement = true on this host."
            )
