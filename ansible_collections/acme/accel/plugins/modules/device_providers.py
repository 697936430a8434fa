#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: device_providers
short_description: Register a host's devices in Placement, closed
description:
  - Makes a child of the compute node for each device, under the name that Nova will adopt, with its one unit reserved.
  - It never opens a provider. The host's scrub service does that, after a scrub.
  - It changes nothing if a device would have two owners or be counted twice, if a guest has one without an allocation
    on it, or if an allocated device that it registered before is missing from O(devices).
  - In a cloud with more owners than Nova, it puts each device's provider in its owner's aggregate.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.cloud.hypervisor
  - acme.accel.attributes.writes
options:
  devices:
    description:
      - All of the host's devices, as M(acme.accel.pci_info) returns them.
      - C(address), C(resource_class), C(traits), C(sriov), C(parent), C(parts) and C(guests) are used.
      - One may name an C(owner) other than V(nova). That service makes its provider, which is found by its address.
      - "One with C(scrub: vendor) stands for a pool of virtual functions, whose provider is left to Nova."
    type: list
    elements: dict
    required: true
  state:
    description: What the providers should be.
    type: str
    default: present
    choices:
      present: They exist, and are closed unless Nova has adopted them. One that Nova has made anew is closed too.
      adopted: As V(present), and then wait until Nova reports them with C(one_time_use) and their traits.
      gated: Wait until Cyborg reports those that it owns, close each that is new, and give it its traits.
      closed: Those that exist are closed, whoever owns them. Refused if any is allocated.
      absent: They do not exist, unless they are another service's. Refused for one that is allocated or Nova's.
      released: Wait until Nova has removed those that it managed, and Cyborg the gated ones, and then as V(absent).
  flat_classes:
    description:
      - The custom classes by which the compute node itself counts these devices, or V(none).
      - Without it, a class that sounds like an accelerator's is taken for one.
    type: raw
    version_added: 0.3.0
  by_uuid:
    description:
      - Whether Nova is to give each provider its alias's trait by UUID, as the role C(register) has it do.
      - A provider then counts as adopted only once it has C(CUSTOM_ACCEL_BY_UUID) too.
    type: bool
    default: false
    version_added: 0.8.0
  timeout:
    description: Seconds to wait for Nova or Cyborg.
    type: int
    default: 180
"""

EXAMPLES = r"""
- name: Register the GPUs that pci_info found
  acme.accel.device_providers:
    cloud: production
    hypervisor: gpu01.example.org
    devices: "{{ gpus.devices }}"
  delegate_to: localhost
"""

RETURN = r"""
resource_classes:
  description: Each device's class, by address. A provider keeps the class that it has.
  returned: when O(state) is V(present) or V(adopted)
  type: dict
uuids:
  description: The UUID of each of Nova's device providers, by address.
  returned: when O(state) is V(present) or V(adopted)
  type: dict
  version_added: 0.8.0
pending:
  description: Whether anything is left to write, as there can be only in check mode.
  returned: when O(state) is V(present) or V(adopted)
  type: bool
  version_added: 0.3.0
adopted:
  description: Whether Nova has adopted them all.
  returned: when O(state) is V(present) or V(adopted)
  type: bool
"""

from dataclasses import replace

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud import gating, providers, removal
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.cloud.placement import BY_UUID
from ..module_utils.declarations import device_list, placement_names, wanted_provider

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "devices": {"type": "list", "elements": "dict", "required": True},
    "state": {
        "type": "str",
        "default": "present",
        "choices": ["present", "adopted", "gated", "closed", "absent", "released"],
    },
    "flat_classes": {"type": "raw"},
    "by_uuid": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 180},
}


def execute(options: Options, check_mode: bool) -> Result:
    wanted = [wanted_provider(device) for device in device_list(options["devices"])]
    if options["by_uuid"]:
        wanted = [replace(each, traits=each.traits | {BY_UUID}) if each.is_gated else each for each in wanted]
    flat = placement_names(options["flat_classes"], "flat_classes")
    placement, hypervisor, state = connect(resolve(options["cloud"])), options["hypervisor"], options["state"]
    if state == "gated":
        return gating.gate(placement, hypervisor, wanted, options["timeout"], check_mode)
    if state == "closed":
        return removal.close_unused(placement, hypervisor, wanted, check_mode)
    if state == "released" and not check_mode:
        removal.await_release(placement, hypervisor, wanted, options["timeout"])
    if state in ("absent", "released"):
        return removal.remove(placement, hypervisor, wanted, check_mode)
    result = providers.register(placement, hypervisor, wanted, flat, check_mode)
    if state == "adopted" and not check_mode and not result["adopted"]:
        providers.await_adoption(placement, hypervisor, wanted, options["timeout"])
        # Nova has made its pools only now, and they may have an aggregate to join.
        later = providers.register(placement, hypervisor, wanted, flat, check_mode)
        result |= {"changed": result["changed"] or later["changed"], "adopted": True}
    return result


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
