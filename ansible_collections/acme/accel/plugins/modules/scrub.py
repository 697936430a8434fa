#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub
short_description: Enrol, scrub, hold or rebaseline a host's devices
description:
  - Writes the host's ledger, and waits for the scrub service that the C(acme.accel.protect) playbook installs.
  - A device that a guest has is never scrubbed.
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
      - "A shared device with C(scrub: vendor) is only put on record as not scrubbed."
    type: list
    elements: raw
    required: true
  hypervisor:
    description: The compute node's exact name in Placement. Needed to enrol a device for Nova.
    type: str
  state:
    description: What to do with the devices.
    type: str
    default: enrolled
    choices:
      enrolled: Record each new device and its firmware. It is scrubbed before it opens.
      scrubbed: Take a device out of quarantine for another scrub. A clean one is left alone.
      held: Keep it closed, for maintenance. Its present tenant is not affected.
      unheld: End that.
      rebaselined: Accept the card and the firmware that are there now, and scrub it.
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
  become: true
"""

RETURN = r"""
devices:
  description: These devices, as M(acme.accel.scrub_info) returns them, with their latest certificate.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.declarations import device_list, is_left_to_vendor, scrub_settings
from ..module_utils.errors import about
from ..module_utils.scrub import operations, unscrubbed
from ..module_utils.scrub.enrolment import Request
from ..module_utils.scrub.report import report

ARGUMENT_SPEC = {
    "devices": {"type": "list", "elements": "raw", "required": True},
    "hypervisor": {"type": "str"},
    "state": {"type": "str", "default": "enrolled", "choices": list(operations.STATES)},
    "wait": {"type": "bool", "default": True},
    "timeout": {"type": "int", "default": 3600},
}


def _request(device: Options, hypervisor: str | None) -> Request:
    with about(device["address"]):
        settings = scrub_settings(device)
    check_firmware = None if settings["firmware"] is None else settings["firmware"] == "checked"
    return Request(device["address"], settings["owner"], hypervisor, settings["scrub"] or [], check_firmware)


def execute(options: Options, check_mode: bool) -> Result:
    devices = device_list(options["devices"])
    shared = [device["address"] for device in devices if is_left_to_vendor(device)]
    requests = [_request(device, options["hypervisor"]) for device in devices if device["address"] not in shared]
    addresses = [request.address for request in requests]
    unscrubbed.record(shared, check_mode=True)
    result = operations.apply(options["state"], requests, check_mode)
    for address in unscrubbed.record(shared, check_mode):
        result["changed"], result["diff"]["after"][address] = True, unscrubbed.REASON
    if options["wait"] and not check_mode:
        operations.await_service(addresses, options["timeout"])
    return {**result, "devices": [device for device in report(records=1) if device["address"] in addresses + shared]}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
