#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: metal3_gate
short_description: Hold a paused BareMetalHost while its cards are brought up, and release it
description:
  - A host's gate is armed while its annotation C(baremetalhost.metal3.io/paused) has the value C(acme.accel).
  - A host that someone else has paused, that has an image or a consumer, or that Metal3 is working on is left alone.
  - Each state is reached by one patch, which first tests the pause and that the host has not changed since it was read.
  - The outcome is recorded in the annotation C(acme.accel/result).
version_added: 0.5.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cluster
  - acme.accel.gate
  - acme.accel.attributes.writes
options:
  name:
    description: The BareMetalHost.
    type: str
    required: true
  namespace:
    description: Its namespace.
    type: str
    default: metal3
  state:
    description: What to do.
    type: str
    default: held
    choices:
      armed: Pause a host that is at rest, and take its ready label off.
      held: Take an armed host for O(holder).
      released: Record O(results), label it as ready and by O(devices), and lift the pause.
      failed: Keep it paused, with O(reason), for any holder to try again.
  devices:
    description: With O(state=released), its accelerators, as M(acme.accel.bmc_info) returns them.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = r"""
- name: Have the next run of the hook check a host again
  acme.accel.metal3_gate:
    namespace: metal3
    name: gpu01
    state: armed
  delegate_to: localhost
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
labels:
  description: The labels that it was given.
  returned: when this call released it
  type: dict
"""

from ..module_utils.ansible_module import CLUSTER_OPTIONS, GATE_OPTIONS, Options, Result, run
from ..module_utils.cloud.api import with_fresh_looks
from ..module_utils.consent import names
from ..module_utils.gate.cluster import Cluster
from ..module_utils.gate.metal3_gate import Metal3Gate
from ..module_utils.gate.record import Request
from ..module_utils.values import text

ARGUMENT_SPEC = {
    **GATE_OPTIONS,
    **CLUSTER_OPTIONS,
    "name": {"type": "str", "required": True},
    "namespace": {"type": "str", "default": "metal3"},
    "state": {"type": "str", "default": "held", "choices": ["armed", "held", "released", "failed"]},
    "devices": {"type": "list", "elements": "dict", "default": []},
}


def execute(options: Options, check_mode: bool) -> Result:
    namespace, name = text(options["namespace"], "namespace"), text(options["name"], "name")
    cluster, request = Cluster(options), Request.from_options(options, check_mode)

    def look_and_act() -> Result:
        gate = Metal3Gate(cluster, namespace, name, request)
        if options["state"] == "held":
            return gate.hold(names(options["rearm"], options["server"] or name, "rearm"))
        if options["state"] == "released":
            return gate.release(options["devices"])
        return gate.arm() if options["state"] == "armed" else gate.fail()

    return with_fresh_looks(look_and_act)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
