#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub
short_description: Enrol, scrub, hold, rebaseline or retire a host's devices
description:
  - Writes the host's ledger, and waits for the scrub service that the C(acme.accel.protect) playbook installs.
  - A device that a guest has is never scrubbed, and a drive's first scrub needs O(erase).
  - Fails if a device ends up quarantined, or does not open.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.writes
options:
  devices:
    description:
      - PCI addresses in quotes, or devices as M(acme.accel.pci_info) returns them.
      - A device may carry C(owner), C(scrub) and C(firmware), as in C(accel_devices). They are fixed at enrolment,
        and only O(state=rebaselined) changes them.
      - It may also carry C(firmware_version) and C(grace), which O(state=enrolled) keeps up to date.
      - "A shared device with C(scrub: vendor) is only put on record as not scrubbed."
    type: list
    elements: raw
    required: true
  hypervisor:
    description: The compute node's exact name in Placement. Needed to enrol a device for Nova or Cyborg.
    type: str
  state:
    description: What to do with the devices.
    type: str
    default: enrolled
    choices:
      enrolled: Record each new device and its firmware. It is scrubbed before it opens.
      scrubbed:
        - Take a device out of quarantine for another scrub. A clean one is left alone.
        - With O(erase), also end a drive's tenancy that waits for your word, if no domain has the drive.
      held: Keep it closed, for O(reason). Its present tenant is not affected.
      unheld: End the hold of O(operator). If there are several, O(reason) says which.
      rebaselined:
        - Accept the card and the firmware that are there now, and scrub it.
        - Firmware that is in doubt is accepted only by its O(version).
      cleared: Clear its incident, and the record of any card that left its slot unscrubbed.
      withdrawn: Hold it, fail if a guest has it, and wait until it is clean.
      absent: Stop guarding a withdrawn device, or one that has left the host. Its history and certificates stay.
  version:
    description:
      - With O(state=rebaselined), change nothing unless each device has this firmware, or one of a list.
      - That is its VBIOS, NVMe firmware or FPGA flash version, or the SHA-256 of its option ROM.
    type: raw
    version_added: 0.2.0
  reason:
    description: Why the devices are held, or which hold to end. A hold with none is for V(maintenance).
    type: str
    version_added: 0.8.0
  operator:
    description: Whose hold it is. The default is the user who logged in to the host.
    type: str
    version_added: 0.8.0
  enrolled_before:
    description:
      - The addresses that this host may have had enrolled under a ledger that is gone.
      - Such a device opens only if its provider has its baseline, it has a C(firmware_version), or it is rebaselined.
    type: list
    elements: str
    default: []
    version_added: 0.8.0
  erase:
    description: The value of C(accel_erase). C(SERVER:drives) allows what is on these drives to be erased.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
  server:
    description: The name that O(erase) knows this host by. The default is its own host name.
    type: str
    version_added: 0.2.0
  skip_tenants:
    description: Leave out a device that has a tenant, instead of failing. No tenancy is then ended.
    type: bool
    default: false
    version_added: 0.2.0
  wait:
    description: Wait until each device is open, with a tenant, or held and closed.
    type: bool
    default: true
  timeout:
    description: Seconds to wait. A device that makes no progress for two minutes fails sooner.
    type: int
    default: 3600
"""

EXAMPLES = r"""
- name: Keep a device from new tenants
  acme.accel.scrub:
    devices: ["0000:3b:00.0"]
    state: held
  become: true

- name: Accept its firmware after an update
  acme.accel.scrub:
    devices: ["0000:3b:00.0"]
    state: rebaselined
    version: "96.00.99.00.01"
  become: true
"""

RETURN = r"""
devices:
  description: These devices, as M(acme.accel.scrub_info) returns them, with their latest certificate.
  returned: success, and most failures
  type: list
  elements: dict
with_tenants:
  description: The addresses that O(skip_tenants) left out.
  returned: success
  type: list
  elements: str
  version_added: 0.2.0
"""

import socket
from contextlib import suppress

from ..module_utils._agent import hook_probe, host, operations, retirement, settling, unscrubbed
from ..module_utils._agent.decision.operators import ConsentError, describe_hold
from ..module_utils._agent.enrolment import Request
from ..module_utils._agent.owners import OWNERS
from ..module_utils._agent.report import report
from ..module_utils._agent.settings import hold_reason, scrub_settings
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.consent import ERASE, Consent
from ..module_utils.declarations import device_list, is_left_to_vendor
from ..module_utils.errors import AccelError, about
from ..module_utils.values import words

ARGUMENT_SPEC = {
    "devices": {"type": "list", "elements": "raw", "required": True},
    "hypervisor": {"type": "str"},
    "state": {"type": "str", "default": "enrolled", "choices": [*operations.STATES, "withdrawn", "absent"]},
    "version": {"type": "raw"},
    "reason": {"type": "str"},
    "operator": {"type": "str"},
    "enrolled_before": {"type": "list", "elements": "str", "default": []},
    "erase": {"type": "list", "elements": "str", "default": []},
    "server": {"type": "str"},
    "skip_tenants": {"type": "bool", "default": False},
    "wait": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 3600},
}


def _operator(options: Options) -> str:
    return hold_reason(options["operator"] or host.operator(), "operator")


def _request(device: Options, options: Options, may_erase: bool) -> Request:
    with about(device["address"]):
        settings = scrub_settings(device)
    check_firmware = None if settings["firmware"] is None else settings["firmware"] == "checked"
    versions = words(options["version"], "version")
    if versions and options["state"] != "rebaselined":
        raise AccelError("a firmware version is only for a rebaseline", "Give the state rebaselined, or no version.")
    reason = hold_reason(options["reason"], "reason") if options["reason"] else None
    if reason and options["state"] not in ("held", "unheld"):
        raise AccelError("a reason is only for a hold", "Give the state held or unheld, or no reason.")
    return Request(
        device["address"],
        owner=settings["owner"],
        hypervisor=options["hypervisor"],
        steps=settings["scrub"] or [],
        check_firmware=check_firmware,
        allowed_versions=settings["firmware_version"],
        grace=settings["grace"],
        versions=versions,
        may_erase=may_erase,
        was_used=device["address"] in options["enrolled_before"],
        reason=reason,
        by=_operator(options),
    )


def _apply(options: Options, requests: list[Request], consent: Consent, check_mode: bool) -> Result:
    try:
        return operations.apply(options["state"], requests, check_mode, options["skip_tenants"])
    except ConsentError as error:
        consent.require([ERASE], ": ".join([*error.subjects, error.cause]), "If that tenant has gone for good")
        raise


def _retire(options: Options, addresses: list[str], consent: Consent, check_mode: bool) -> Result:
    if options["state"] == "absent":
        result = retirement.forget(addresses, check_mode)
    else:
        timeout = options["timeout"] if options["wait"] else None
        result = retirement.withdraw(addresses, consent, _operator(options), timeout, check_mode)
    devices = [device for device in report(1, with_retired=True) if device["address"] in addresses]
    return {**result, "devices": devices, "with_tenants": []}


def _about_holds(state: str, devices: list[Options]) -> list[str]:
    held = [device for device in devices if device["held"]]
    if state == "unheld":
        return [f"{each['address']} is still held for {describe_hold(hold)}" for each in held for hold in each["holds"]]
    unclosed = [each for each in held if each["open"] and each["waiting"]]
    return [
        f"{each['address']} is held, and the hook refuses it, but it is not closed yet: {each['waiting']}"
        for each in unclosed
    ]


def _execute(options: Options, check_mode: bool) -> Result:
    consent = Consent.from_options({**options, "server": options["server"] or socket.gethostname()}, "drives")
    devices = device_list(options["devices"])
    if options["state"] not in operations.STATES:
        return _retire(options, [device["address"] for device in devices], consent, check_mode)
    shared = [device["address"] for device in devices if is_left_to_vendor(device)]
    requests = [_request(each, options, consent.allows(ERASE)) for each in devices if each["address"] not in shared]
    addresses = [request.address for request in requests]
    unscrubbed.record(shared, check_mode=True)
    result = _apply(options, requests, consent, check_mode)
    # Even with no wait: the caller goes on to tell Cyborg, whose providers nothing but the hook guards at first.
    is_born_open = any(OWNERS[request.owner].makes_providers_open for request in requests if request.owner)
    if options["state"] == "enrolled" and is_born_open and not check_mode:
        hook_probe.require_hook(is_open=False)
    for address in unscrubbed.record(shared, check_mode):
        result["changed"], result["diff"]["after"][address] = True, unscrubbed.REASON
    if options["wait"] and not check_mode and options["state"] != "cleared":
        settling.await_service(addresses, options["timeout"])
    found = {device["address"]: device for device in report(records=1) if device["address"] in addresses + shared}
    latest = {**found, **result["diff"]["after"]} if check_mode else found
    unerased = [address for address in addresses if address in latest and settling.awaits_consent(latest[address])]
    if options["wait"] and unerased and options["state"] not in ("unheld", "cleared"):
        cause = f"{', '.join(unerased)}: a drive's first scrub erases whatever is on it"
        consent.require([ERASE], cause, "If none of that is needed")
    result["warnings"] = [f"{address} has a tenant, and was left as it is" for address in result["with_tenants"]]
    result["warnings"] += [] if check_mode else _about_holds(options["state"], list(found.values()))
    return {**result, "devices": list(found.values())}


def execute(options: Options, check_mode: bool) -> Result:
    try:
        return _execute(options, check_mode)
    except AccelError as error:
        # One device's failure must not hide how the others stand.
        with suppress(AccelError):
            error.details["devices"] = report(0, only=[each["address"] for each in device_list(options["devices"])])
        raise


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
