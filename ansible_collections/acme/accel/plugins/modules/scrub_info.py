#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub_info
short_description: Read the states and certificates of a host's devices
description:
  - Returns what the host's ledger says of each enrolled device.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  records:
    description: How many certificates, and how many history entries, to return for each device.
    type: int
    default: 5
  health:
    description:
      - Also say whether the gate works.
      - Unless the service has just done so, this asks libvirt for a probe domain, which the hook refuses.
    type: bool
    default: false
    version_added: 0.3.0
"""

EXAMPLES = r"""
- name: Fetch each device's latest certificate
  acme.accel.scrub_info:
    records: 1
  become: true
  register: ledger
"""

RETURN = r"""
devices:
  description: The enrolled devices, by address.
  returned: success
  type: list
  elements: dict
  contains:
    address: {description: The PCI address., type: str}
    identity: {description: "Its ids, and its serial number if it has one.", type: str}
    serial: {description: "What its baseline is kept under, or null.", type: str, version_added: 0.2.0}
    owner: {description: "V(nova), V(cyborg) or V(libvirt).", type: str}
    provider: {description: "Its provider's name, or null.", type: str}
    steps: {description: The methods that scrub it., type: list, elements: str}
    settings: {description: The settings of each step., type: list, elements: dict, version_added: 0.2.0}
    fixed: {description: What each method fixed at enrolment., type: dict, version_added: 0.2.0}
    baseline: {description: The firmware evidence that it must match., type: dict}
    state:
      description:
        - V(dirty), V(scrubbing), V(clean), V(assigned) or V(quarantined).
        - V(lost) if the ledger lacks it, and V(unscrubbed) for a shared device that is left to its vendor.
        - V(decommissioned) if only its history and certificates are kept.
      type: str
    reason: {description: How it came to that state., type: str}
    tenant: {description: "The UUID of the domain that has touched it since its last scrub, or null.", type: str}
    held: {description: Whether it is held., type: bool}
    holds:
      description: Each hold's C(reason), its C(time), and whom it was set C(by).
      type: list
      elements: dict
      version_added: 0.8.0
    incident: {description: "What has opened it past its lock, or null.", type: str, version_added: 0.8.0}
    forgotten: {description: Whether Placement has lost its tenant's allocation., type: bool, version_added: 0.8.0}
    grace_left: {description: "Seconds until its scrub, once its tenant seems gone.", type: int, version_added: 0.8.0}
    firmware_version: {description: The versions that it may have., type: list, elements: str, version_added: 0.8.0}
    firmware_trusted: {description: Whether its baseline is beyond doubt., type: bool, version_added: 0.8.0}
    unproven: {description: Whether it waits for a word on its firmware., type: bool, version_added: 0.8.0}
    advice: {description: "Why it is closed, and what to do.", type: list, elements: str, version_added: 0.8.0}
    open: {description: Whether the service has offered it to tenants., type: bool}
    needs_consent: {description: Whether its first scrub needs C(accel_erase)., type: bool, version_added: 0.2.0}
    progress:
      description: While it scrubs, the C(step), when that C(started), and its C(percent) if it can tell.
      type: dict
      version_added: 0.2.0
    waiting: {description: "What the service is waiting for, or null.", type: str}
    certificates: {description: "Its scrubs, newest first.", type: list, elements: dict}
    history: {description: "Its changes of state, newest first.", type: list, elements: dict}
departures:
  description:
    - The cards that have left their slot unscrubbed.
    - Each has its C(address), C(identity), C(serial), C(baseline), last C(state) and C(tenant), and the C(time) at
      which its entry was removed, or null.
  returned: success
  type: list
  elements: dict
  version_added: 0.8.0
health:
  description: How the gate stands.
  returned: with O(health)
  type: dict
  version_added: 0.3.0
  contains:
    time: {description: "The host's time, in UTC.", type: str}
    hook_fault: {description: "Why the hook does not guard the devices, or null.", type: str}
    service_runs: {description: Whether the scrub service is running., type: bool}
    credential_id: {description: "The id of its application credential, or null.", type: str}
"""

from ..module_utils._agent import departures, health
from ..module_utils._agent.report import report
from ..module_utils.ansible_module import Options, Result, run

ARGUMENT_SPEC = {"records": {"type": "int", "default": 5}, "health": {"type": "bool", "default": False}}


def execute(options: Options, check_mode: bool) -> Result:
    result = {
        "changed": False,
        "devices": report(options["records"], with_retired=True),
        "departures": departures.known(),
    }
    return {**result, "health": health.check()} if options["health"] else result


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
