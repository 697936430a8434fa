"""One server's audit, from the results of the tasks that looked at it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._agent.owners import in_placement
from ...module_utils._agent.states import DECOMMISSIONED
from ...module_utils.cloud.findings import Finding, finding, in_tree
from ...module_utils.declarations import placement_names, wanted_provider
from ..selection import select
from .device import Device, Record, Sources

_SOURCES = {"host": "The host", "ledger": "The ledger", "placement": "Placement", "credential": "Keystone"}


def _is_failure(result: Record) -> bool:
    return bool(result.get("failed") or result.get("unreachable"))


def _unread(seen: Record) -> Iterator[Finding]:
    for source, title in _SOURCES.items():
        if _is_failure(seen[source]):
            message = f"{title} cannot be read: {seen[source].get('msg', '').strip()}"
            yield finding("not_audited", None, message, "Put that right, and audit again.")


def _gate(ledger: Record, credential: Record) -> Iterator[Finding]:
    if not any(device["owner"] for device in ledger.get("devices", [])):
        return
    health = ledger["health"]
    if health["hook_fault"]:
        message = f"The hook does not guard the devices: {health['hook_fault']}"
        yield finding("hook_not_called", None, message, "Run acme.accel.protect.")
    if not health["service_runs"]:
        message = "The scrub service is not running."
        yield finding("service_stopped", None, message, "See `journalctl -u accel-scrub`, and run acme.accel.protect.")
    if credential.get("keystone") and not credential["exists"]:
        yield finding("credential", None, "Keystone does not have the service's credential.", "Run acme.accel.protect.")
    for which, end in credential.get("expiring", {}).items():
        what, remedy = {
            "host": ("The service's credential", "Run acme.accel.protect, which replaces it."),
            "login": ("The login of accel_scrub_cloud", "Renew it, or no host can be given a new credential."),
        }[which]
        yield finding("credential", None, f"{what} expires on {end[:10]}.", remedy)


def _cloud(seen: Record, declared: list[dict[str, Any]]) -> Iterator[Finding]:
    placement = seen["placement"]
    if placement.get("hypervisor"):
        flat = placement_names(seen["flat_classes"], "accel_flat_classes")
        yield from in_tree(placement, [wanted_provider(device) for device in declared], flat)
    elif not _is_failure(placement) and any(in_placement(device["owner"]) for device in declared):
        yield finding(
            "missing_provider",
            None,
            "OpenStack hands out its devices, but Placement has no compute node of the host's name.",
            "Deploy nova-compute, and set accel_cloud. If the host has been renamed, give it its old name back.",
        )


def _devices(seen: Record, declared: list[dict[str, Any]]) -> list[Device]:
    placement, ledger = seen["placement"], seen["ledger"]
    sources = Sources(
        host="devices" in seen["host"],
        ledger="devices" in ledger,
        placement=bool(placement.get("hypervisor")),
        now=ledger.get("health", {}).get("time", ""),
        scrub_timeout=seen["scrub_timeout"],
        moves=placement.get("moves", {}),
    )
    whole = {part["address"]: device["address"] for device in declared for part in device["parts"]}
    views: list[Mapping[str, Record]] = [
        {device["address"]: device for device in declared},
        {entry["address"]: entry for entry in ledger.get("devices", []) if entry["state"] != DECOMMISSIONED},
        {
            each["address"]: each
            for each in (*placement.get("other_providers", []), *placement.get("providers", []))
            if each["address"] and each["total"] and whole.get(each["address"], each["address"]) == each["address"]
        },
    ]
    addresses = sorted({address for view in views for address in view})
    return [Device(each, views[0].get(each), views[1].get(each), views[2].get(each), sources) for each in addresses]


def audit_server(seen: Record) -> dict[str, Any]:
    selection = select(seen["declarations"], seen["host"].get("matched", []))
    declared = selection["devices"]
    devices = _devices(seen, declared)
    findings = [
        *_unread(seen),
        *(
            finding("missing_device", None, problem, "Check the cards, or correct the inventory.")
            for problem in selection["problems"]
        ),
        *_gate(seen["ledger"], seen["credential"]),
        *_cloud(seen, declared),
        *(each for device in devices for each in device.findings()),
    ]
    return {
        "name": seen["name"],
        "hypervisor": seen["placement"].get("hypervisor"),
        "cards": [{key: card.get(key) for key in ("name", "version", "mode", "serial")} for card in seen["cards"]],
        "devices": [device.record() for device in devices],
        "departures": [
            {key: each[key] for key in ("address", "identity", "serial", "tenant", "time")}
            for each in seen["ledger"].get("departures", [])
        ],
        "findings": findings,
    }
