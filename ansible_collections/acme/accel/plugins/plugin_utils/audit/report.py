"""The audits of all servers as one report, in JSON and as a page."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from ...module_utils._agent.ledger import timestamp
from ...module_utils.cloud.findings import Finding, finding
from . import tenancy
from .device import Record

FORMAT = 1
# What could reach a tenant comes first.
KINDS = {
    "incident": "Incident",
    "moved_unscrubbed": "Moved unscrubbed",
    "dirty_but_open": "Dirty but open",
    "hook_not_called": "Hook not called",
    "unprotected": "Unprotected",
    "two_owners": "Two owners",
    "counted_twice": "Counted twice",
    "guest_without_allocation": "Guest with no allocation",
    "allocation_without_guest": "Allocation with no guest",
    "leaked_request": "Leaked request",
    "not_audited": "Not audited",
    "service_stopped": "Service stopped",
    "credential": "Credential",
    "missing_device": "Missing device",
    "missing_provider": "Missing provider",
    "remade_provider": "Provider made anew",
    "quarantined": "Quarantined",
    "stuck_scrub": "Stuck scrub",
    "firmware_differs": "Firmware differs",
}
STATES = ("free", "assigned", "dirty", "scrubbing", "clean", "held", "quarantined", "shared")


def _odd_firmware(servers: Sequence[Record]) -> Iterator[Finding]:
    devices = [
        (server["name"], each) for server in servers for each in server["devices"] if each["firmware"] and each["model"]
    ]
    versions: dict[str, Counter[str]] = {}
    for _, device in devices:
        versions.setdefault(device["model"], Counter())[device["firmware"]] += 1
    commonest = {model: counts.most_common(2) for model, counts in versions.items()}
    for server, device in devices:
        own = device["firmware"]
        for usual, count in [pair for pair in commonest[device["model"]] if pair[0] != own][:1]:
            if count >= versions[device["model"]][own]:
                message = f"It has firmware {own}, but {count} of its model have {usual}."
                remedy = "Hold it, update it and rebaseline it."
                yield {"server": server, **finding("firmware_differs", device["address"], message, remedy)}


def _moved_cards(servers: Sequence[Record]) -> Iterator[Finding]:
    # An entry has a PCIe serial number after its ids, and a device that is not enrolled yet has it alone.
    left = {
        serial: (server["name"], each)
        for server in servers
        for each in server.get("departures", [])
        for serial in (each["serial"], each["identity"].partition(" ")[2])
        if serial
    }
    for server in servers:
        for device in server["devices"]:
            origin, departure = left.get(device["serial"], (server["name"], {}))
            if origin != server["name"]:
                after = f" after tenant {departure['tenant']}" if departure["tenant"] else ""
                message = f"This card, {device['serial']}, left {origin} at {departure['address']} unscrubbed{after}."
                remedy = f"Check its firmware. Then rebaseline or decommission that slot of {origin}, and clear it."
                yield {"server": server["name"], **finding("moved_unscrubbed", device["address"], message, remedy)}


def _never_seen(name: str) -> dict[str, Any]:
    failure = finding("not_audited", None, "Its audit failed before it began.", "See the playbook's output.")
    return {"name": name, "hypervisor": None, "cards": [], "devices": [], "findings": [failure]}


def build(
    audits: Mapping[str, Record | None], requests: Record | None = None, quotas: Record | None = None
) -> dict[str, Any]:
    servers = [audits[name] or _never_seen(name) for name in sorted(audits)]
    findings = [{"server": server["name"], **each} for server in servers for each in server["findings"]]
    findings += tenancy.findings(servers, requests or {}, quotas or {})
    capacity: dict[str, Counter[str]] = {}
    for device in (each for server in servers for each in server["devices"]):
        capacity.setdefault(device["resource_class"] or "no class", Counter())[device["state"]] += 1
    rank = {kind: place for place, kind in enumerate(KINDS)}
    return {
        "format": FORMAT,
        "time": timestamp(),
        "capacity": {name: dict(capacity[name]) for name in sorted(capacity)},
        "quotas": (quotas or {}).get("quotas", []),
        "findings": sorted(
            [*findings, *_odd_firmware(servers), *_moved_cards(servers)],
            key=lambda each: (rank[each["kind"]], each["server"]),
        ),
        "servers": [{key: value for key, value in server.items() if key != "findings"} for server in servers],
    }


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def summary(report: Record) -> str:
    devices = sum(len(server["devices"]) for server in report["servers"])
    found = _counted(len(report["findings"]), "finding") if report["findings"] else "No findings"
    return f"{found} among {_counted(devices, 'device')} in {_counted(len(report['servers']), 'server')}."


def page(report: Record) -> str:
    # Not Ansible's own environment, which escapes nothing.
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    seen = {state for states in report["capacity"].values() for state in states}
    return environment.get_template("page.html.j2").render(
        report=report,
        summary=summary(report),
        kinds=KINDS,
        whole_cloud=tenancy.WHOLE_CLOUD,
        states=[*STATES[:2], *(state for state in STATES[2:] if state in seen), *sorted(seen - {*STATES})],
        per_server=Counter(each["server"] for each in report["findings"]),
        flagged={(each["server"], each["address"]) for each in report["findings"]},
        counted=_counted,
    )


def audit_report(audits: Mapping[str, Record | None], **of_the_cloud: Record) -> dict[str, Any]:
    report = build(audits, **of_the_cloud)
    messages: dict[str, list[str]] = {}
    for each in report["findings"]:
        place = ": ".join(filter(None, [each["server"], each["address"]]))
        # Some server must fail for what concerns the whole cloud.
        failing = each["server"] if each["server"] in audits else min(audits)
        messages.setdefault(failing, []).append(f"{place}: {each['message'].rstrip('.')}. {each['remedy']}")
    return {
        "json": json.dumps(report, indent=1) + "\n",
        "html": page(report),
        "summary": summary(report),
        "messages": messages,
    }
