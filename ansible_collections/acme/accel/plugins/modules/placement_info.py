#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_info
short_description: Read a host's device providers from Placement
description:
  - Finds a compute node, and returns the provider of each of its PCI devices.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.reads
"""

EXAMPLES = r"""
- name: See which devices can be scheduled
  acme.accel.placement_info:
    cloud: production
    hypervisor: gpu01.example.org
  delegate_to: localhost
  register: tree
"""

RETURN = r"""
hypervisor:
  description: The name that Placement has for the compute node, or null if it has none.
  returned: success
  type: str
providers:
  description: The providers of its PCI devices, by address.
  returned: success
  type: list
  elements: dict
  contains:
    address: {description: The device's PCI address., type: str}
    name: {description: The provider's name., type: str}
    uuid: {description: The provider's UUID., type: str}
    resource_class: {description: The class of its inventory., type: str}
    traits: {description: Its traits., type: list, elements: str}
    state: {description: "V(open), V(closed) or V(allocated).", type: str}
    adopted: {description: Whether Nova manages it with C(one_time_use)., type: bool}
    scrubbed: {description: Whether acme.accel scrubs it between tenants. False for virtual functions., type: bool}
    consumers: {description: The UUIDs that have an allocation on it., type: list, elements: str}
"""

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.cloud.providers import describe, read_tree

ARGUMENT_SPEC = CLOUD_OPTIONS


def execute(options: Options, check_mode: bool) -> Result:
    tree = read_tree(connect(resolve(options["cloud"])), options["hypervisor"])
    if tree is None:
        return {"changed": False, "hypervisor": None, "providers": []}
    found = [describe(address, tree.devices[address]) for address in sorted(tree.devices)]
    return {"changed": False, "hypervisor": tree.hypervisor, "providers": found}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
