"""The commands that an operator, systemd and the protect role type on a host."""

from __future__ import annotations

import argparse
import json
import signal
from pathlib import Path
from typing import Any

from .._host.pci.identity import parse_address
from ..errors import AccelError
from ..values import words
from . import host, operations, service, settling, unpacking
from .decision.operators import ConsentError, describe_hold
from .enrolment import Request
from .gate import client as gate
from .report import report
from .settings import hold_reason

_CHANGES = {
    "retry": ("scrubbed", "scrub a quarantined device again; with --erase, a drive that waits for your word"),
    "hold": ("held", "keep a device from new tenants"),
    "unhold": ("unheld", "end a hold of yours or, with --by, of someone else's"),
    "clear": ("cleared", "clear an incident, or the record of a card that left unscrubbed"),
    "unlock": ("unlocked", "let a running tenant plug its own device in again"),
    "rebaseline": ("rebaselined", "accept the card and the firmware that are there now, and scrub it"),
}
_LONGEST_WAIT = 30 * 24 * 3600

Device = dict[str, Any]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="accel-scrub", description="Look after this host's tenant devices.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, count: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument("addresses", nargs=count, metavar="ADDRESS", help="a PCI address")
        command.add_argument("--json", action="store_true", help="print the devices as scrub_info returns them")
        return command

    add("status", "show each device's state, and what it waits for", "*")
    history = add("history", "show changes of state and certificates, oldest first", "*")
    history.add_argument("--last", type=int, default=20, metavar="N", help="how many of each (default 20; -1 for all)")
    for name, (_, summary) in _CHANGES.items():
        command = add(name, summary, "+")
        command.add_argument("--wait", action="store_true", help="wait until the service has done it")
        command.set_defaults(erase=False, version=[], reason=None, by=None)
        if name in ("retry", "rebaseline"):
            command.add_argument("--erase", action="store_true", help="allow what is on these drives to be erased")
        if name in ("hold", "unhold"):
            command.add_argument("--reason", help="why it is held (default: maintenance)")
            command.add_argument("--by", metavar="NAME", help="whose hold it is (default: yours)")
        if name == "rebaseline":
            command.add_argument("--version", action="append", help="change nothing unless it has this firmware")
    commands.add_parser("serve").add_argument("--metrics", type=Path)
    commands.add_parser("unpack")
    return parser


def _devices(addresses: list[str], records: int) -> list[Device]:
    devices = {device["address"]: device for device in report(records, with_retired=True, only=addresses)}
    for address in addresses:
        if address not in devices:
            raise AccelError(f"{address} is not enrolled", "See `accel-scrub status` for those that are.")
    return [devices[address] for address in addresses or devices]


def _status_line(device: Device) -> str:
    flags = [name for name in ("open", "held") if device[name]]
    details = [device["reason"], device["tenant"] and f"tenant {device['tenant']}", device["waiting"]]
    if device["progress"]:
        step, started, percent = (device["progress"][key] for key in ("step", "started", "percent"))
        details.insert(0, f"`{step}` since {started}" + ("" if percent is None else f", at {percent}%"))
    line = f"{device['address']}  {', '.join([device['state'], *flags]):<18}  {'; '.join(filter(None, details))}"
    return "\n    ".join([line, *device["advice"]])


def _certificate_line(certificate: dict[str, Any]) -> str:
    steps = [
        f"{step['method']} ({step['verified']}{'' if step['bytes'] is None else ', {bytes} bytes'.format(**step)})"
        for step in certificate["steps"]
    ]
    return f"{'certificate':<18}  {', '.join(steps)}; firmware {certificate['firmware']['result']}"


def _history_lines(device: Device) -> list[str]:
    dated = []
    for event in reversed(device["history"]):
        details = [event["reason"], event["tenant"] and f"tenant {event['tenant']}"]
        details += [f"held for {describe_hold(hold)}" for hold in event.get("holds", [])]
        details += [f"incident: {event['incident']}"] if "incident" in event else []
        details += ["forgotten by Placement"] if "forgotten" in event else []
        state = event["state"] + ", held" * event["held"]
        dated.append((event["time"], f"{state:<18}  {'; '.join(filter(None, details))}"))
    dated += [(each["finished"], _certificate_line(each)) for each in reversed(device["certificates"])]
    return [f"{time}  {device['address']}  {line}" for time, line in sorted(dated, key=lambda pair: pair[0])]


def _change(options: argparse.Namespace, addresses: list[str]) -> None:
    for device in _devices(addresses, 0):
        if device["state"] == "lost":
            raise AccelError(
                f"the ledger has lost {device['address']}, and only the inventory has its settings",
                "Run acme.accel.scrub with -e accel_scrub_state=rebaselined.",
            )
    reason = None if options.reason is None else hold_reason(options.reason, "--reason")
    by = hold_reason(options.by or host.operator(), "--by")
    asked = {"versions": words(options.version, "--version"), "may_erase": options.erase, "reason": reason}
    requests = [Request(address, by=by, **asked) for address in addresses]
    try:
        operations.apply(_CHANGES[options.command][0], requests, check_mode=False)
    except ConsentError as error:
        error.next_step = "If that tenant has gone for good, add --erase."
        raise
    if options.command == "unlock":
        gate.settle(gate.PATIENCE)
    if options.wait:
        settling.await_service(addresses, _LONGEST_WAIT)


def run(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    if options.command == "serve":
        service.serve(options.metrics)
        return
    if options.command == "unpack":
        print("unpacked" if unpacking.unpack() else "unchanged")
        return
    addresses = list(dict.fromkeys(map(parse_address, options.addresses)))
    if options.command in _CHANGES:
        _change(options, addresses)
    devices = _devices(addresses, options.last if options.command == "history" else 1)
    if options.json:
        lines = [json.dumps({"devices": devices}, indent=2)]
    elif options.command == "history":
        lines = [line for device in devices for line in _history_lines(device)]
    else:
        lines = [_status_line(device) for device in devices]
    # End quietly under `head`.
    previous = signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    print(*lines, sep="\n", end="\n" if lines else "", flush=True)
    signal.signal(signal.SIGPIPE, previous)
