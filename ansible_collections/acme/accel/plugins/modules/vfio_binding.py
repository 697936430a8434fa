#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vfio_binding
short_description: Bind devices to VFIO by address, or give them back
description:
  - Binds each device, and the other functions of its card that share its IOMMU group, to C(vfio-pci) or the kernel's
    variant of it. A script in the initramfs keeps host drivers off them at every boot.
  - If any device has a blocker, as M(acme.accel.pci_info) reports them, nothing is changed.
version_added: 0.1.0
author: acme.accel maintainers
requirements: [pyudev]
extends_documentation_fragment:
  - acme.accel.attributes.writes
options:
  devices:
    description: PCI addresses in quotes, or devices as M(acme.accel.pci_info) returns them.
    type: list
    elements: raw
    required: true
  state:
    description: V(absent) gives them back to the host, unless a guest has one or the ledger does not call it clean.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Take one of two identical cards
  acme.accel.vfio_binding:
    devices: ["0000:3b:00.0"]
  become: true
"""

RETURN = r"""
functions:
  description: The address of every function concerned.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._agent.report import check_clean
from ..module_utils._host.pci.binding import bind, release
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.declarations import device_list

ARGUMENT_SPEC = {
    "devices": {"type": "list", "elements": "raw", "required": True},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
}


def execute(options: Options, check_mode: bool) -> Result:
    addresses = [device["address"] for device in device_list(options["devices"])]
    return bind(addresses, check_mode) if options["state"] == "present" else release(addresses, check_clean, check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
