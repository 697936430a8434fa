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
  - It changes nothing if a guest has a device without an allocation on it, or if an allocated device that it
    registered before is missing from O(devices).
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  devices:
    description:
      - All of the host's devices for Nova, as M(acme.accel.pci_info) returns them.
      - C(address), C(resource_class), C(traits), C(sriov), C(parent) and C(guests) are used.
      - "One with C(scrub: vendor) stands for a pool of virtual functions, whose provider is left to Nova."
    type: list
    elements: dict
    required: true
  state:
    description: What the providers should be.
    type: str
    default: present
    choices:
      present: They exist, and are closed unless Nova has adopted them.
      adopted: As V(present), and then wait until Nova reports them with C(one_time_use) and their traits.
      absent: They do not exist. Refused for a provider that is allocated, or that Nova manages.
  timeout:
    description: Seconds to wait for adoption.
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
  returned: unless O(state=absent)
  type: dict
adopted:
  description: Whether Nova has adopted them all.
  returned: unless O(state=absent)
  type: bool
"""

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud import providers
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.declarations import device_list, is_left_to_vendor, resource_class
from ..module_utils.errors import AccelError, about

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "devices": {"type": "list", "elements": "dict", "required": True},
    "state": {"type": "str", "default": "present", "choices": ["present", "adopted", "absent"]},
    "timeout": {"type": "int", "default": 180},
}


def _wanted(device: Options) -> providers.WantedProvider:
    with about(device["address"]):
        pooled = is_left_to_vendor(device)
        if device.get("sriov") == "vf" and not pooled:
            raise AccelError("it is a virtual function, which Nova pools and cannot gate", "Declare `scrub: vendor`.")
        traits, guests = (frozenset(device.get(key) or []) for key in ("traits", "guests"))
        address = device.get("parent") or device["address"]
        return providers.WantedProvider(address, resource_class(device.get("resource_class")), traits, guests, pooled)


def execute(options: Options, check_mode: bool) -> Result:
    wanted = [_wanted(device) for device in device_list(options["devices"])]
    placement, hypervisor = connect(resolve(options["cloud"])), options["hypervisor"]
    if options["state"] == "absent":
        return providers.remove(placement, hypervisor, wanted, check_mode)
    result = providers.register(placement, hypervisor, wanted, check_mode)
    if options["state"] == "adopted" and not check_mode:
        providers.await_adoption(placement, hypervisor, wanted, options["timeout"])
        result["adopted"] = True
    return result


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
