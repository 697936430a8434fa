#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: ironic_gate
short_description: Hold an Ironic node while its cards are brought up, and hand it back
description:
  - A held node is C(manageable) and in maintenance, so Ironic neither deploys it nor corrects its power.
  - A node that is deployed, claimed, busy, retired or in someone else's maintenance is left alone.
  - So is an C(available) one that was released with the same O(cards), and has not been deployed since.
  - The outcome is recorded in the node's C(extra.accel_gate).
version_added: 0.5.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.gate
  - acme.accel.attributes.writes
options:
  node:
    description: The node's name or UUID.
    type: str
    required: true
  state:
    description: What to do.
    type: str
    default: held
    choices:
      held: Take it. One that is not C(available) needs O(erase), and one that is on needs O(interrupt).
      released: Record O(results), and call C(provide). Ironic then erases its disks, if it cleans automatically.
      failed: Keep it in maintenance, with O(reason).
  bmc_address:
    description: The BMC that the caller will use. A node that has another is refused.
    type: str
  interrupt:
    description: The servers that may be taken although they are on. Globs are allowed.
    type: list
    elements: str
    default: []
  erase:
    description:
      - The nodes, each as C(SERVER:os), that may be held and provided although the gate did not take them from
        C(available).
    type: list
    elements: str
    default: []
    version_added: 0.7.0
  children:
    description: With O(state=released), enrol each of O(cards) as a child node, without its password.
    type: bool
    default: false
  timeout:
    description: Seconds to wait for each of Ironic's transitions. Cleaning goes on afterwards.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Keep Ironic off a node
  acme.accel.ironic_gate:
    cloud: production
    node: gpu01
  delegate_to: localhost
  register: gate

- name: Hand it back
  acme.accel.ironic_gate:
    cloud: production
    node: gpu01
    state: released
    results: [{name: dpu0, serial: MT2400000001, version: "2.9.0"}]
  delegate_to: localhost
  when: gate.held
"""

RETURN = r"""
held:
  description: Whether O(holder) has the server now, and so may work on its cards.
  returned: success
  type: bool
reason:
  description: Why it was left alone.
  returned: when it was
  type: str
provision_state:
  description: The node's state afterwards.
  returned: with O(state=released)
  type: str
consent:
  description: The value of O(interrupt) or O(erase) that would allow the hold.
  returned: when consent is missing
  type: dict
"""

from ..module_utils.ansible_module import GATE_OPTIONS, Options, Result, run
from ..module_utils.cloud.ironic import connect_to_ironic
from ..module_utils.consent import Consent, names
from ..module_utils.gate.ironic_gate import IronicGate
from ..module_utils.gate.record import Request
from ..module_utils.values import text

ARGUMENT_SPEC = {
    **GATE_OPTIONS,
    "cloud": {"type": "raw"},
    "node": {"type": "str", "required": True},
    "state": {"type": "str", "default": "held", "choices": ["held", "released", "failed"]},
    "bmc_address": {"type": "str"},
    "interrupt": {"type": "list", "elements": "str", "default": []},
    "erase": {"type": "list", "elements": "str", "default": []},
    "children": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 300},
}


def execute(options: Options, check_mode: bool) -> Result:
    node = text(options["node"], "node")
    server = options["server"] or node
    request = Request.from_options(options, check_mode)
    consent = Consent.from_options({**options, "server": server}, "os")
    gate = IronicGate(connect_to_ironic(options["cloud"]), node, request, consent, options["timeout"])
    if options["state"] == "held":
        return gate.hold(options["bmc_address"], names(options["rearm"], server, "rearm"))
    return gate.release(options["children"]) if options["state"] == "released" else gate.fail()


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
