#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_reshape
short_description: Move a host's accelerators from a flat count to a provider each
description:
  - Gives each device a provider, allocates it to the guest that has it, and takes the old count from that guest and
    from the compute node. Inventories and allocations change in one call to Placement's reshaper.
  - Where Nova keeps the compute node, use the C(acme.accel.reshape) playbook, which restarts it between the steps.
  - In check mode it returns the plan and the blockers, and does not fail on them.
  - The cloud's user needs the C(service) role.
version_added: 0.3.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.cloud.hypervisor
  - acme.accel.attributes.writes
options:
  devices:
    description:
      - All the devices that the old count stands for, as M(acme.accel.pci_info) returns them with C(guests).
      - Each ends up closed, unless it names an C(owner) other than V(nova).
    type: list
    elements: dict
    required: true
  domains:
    description: The UUIDs of all of the host's domains. With them, a guest that is being built or moved is a blocker.
    type: list
    elements: str
  flat_classes:
    description:
      - The custom classes by which the compute node counts these devices, or V(none). It is needed if that has any.
      - C(PGPU), C(FPGA), C(PCI_DEVICE) and the devices' own classes always count.
    type: raw
  flat_traits:
    description: The same for the compute node's custom traits that describe these devices.
    type: raw
  step:
    description: How much to do.
    type: str
    default: all
    choices:
      all: Everything, where Nova does not keep the compute node.
      pause: Under Nova, disable the compute service.
      allocate: Then make the providers, and move the allocations.
      verify: After Nova's first restart, wait until it reports the devices, and until no guest has the old count.
      finish: After its second, wait until the old count is gone, remove the old traits, and enable the service.
  timeout:
    description: Seconds to wait for Nova.
    type: int
    default: 180
"""

EXAMPLES = r"""
- name: Count the GPUs one by one, and no longer as CUSTOM_GPU
  acme.accel.placement_reshape:
    cloud: production
    hypervisor: gpu01.example.org
    devices: "{{ gpus.devices }}"
    flat_classes: CUSTOM_GPU
    flat_traits: CUSTOM_HAS_H100
  delegate_to: localhost
"""

RETURN = r"""
plan:
  description: What was still to do when the task began.
  returned: always
  type: list
  elements: str
blockers:
  description: What stands in the way, each with its remedy.
  returned: always
  type: list
  elements: str
flat_classes:
  description: The old classes that the compute node had.
  returned: success
  type: list
  elements: str
flat_traits:
  description: The old traits that it had.
  returned: success
  type: list
  elements: str
flat_guests:
  description: The guests that had an old class. Under Nova, each must be resized before it can move or be unshelved.
  returned: success
  type: list
  elements: str
reported:
  description: Whether Nova already reported all of the devices.
  returned: success
  type: bool
uuids:
  description: The UUID of each of Nova's device providers, by address.
  returned: success
  type: dict
  version_added: 0.8.0
resource_classes:
  description: Each device's class, by address. A provider keeps the class that it has.
  returned: success
  type: dict
"""

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud.compute import connect_to_nova
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.cloud.reshape import STEPS, Reshape
from ..module_utils.cloud.reshape_plan import Request
from ..module_utils.declarations import device_list, placement_names, wanted_provider
from ..module_utils.errors import AccelError

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "devices": {"type": "list", "elements": "dict", "required": True},
    "domains": {"type": "list", "elements": "str"},
    "flat_classes": {"type": "raw"},
    "flat_traits": {"type": "raw"},
    "step": {"type": "str", "default": "all", "choices": list(STEPS)},
    "timeout": {"type": "int", "default": 180},
}


def execute(options: Options, check_mode: bool) -> Result:
    devices = device_list(options["devices"])
    if not devices or any("guests" not in device for device in devices):
        raise AccelError("`devices` does not say which guest has each", "Call acme.accel.pci_info with `guests: true`.")
    request = Request(
        devices=[wanted_provider(device) for device in devices],
        domains=None if options["domains"] is None else frozenset(each.lower() for each in options["domains"]),
        classes=placement_names(options["flat_classes"], "flat_classes"),
        traits=placement_names(options["flat_traits"], "flat_traits"),
        under_nova=options["step"] != "all",
    )
    placement = connect(resolve(options["cloud"]))
    compute = connect_to_nova(options["cloud"])
    return Reshape(placement, compute, options["hypervisor"], request).run(
        options["step"], options["timeout"], check_mode
    )


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
