#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: vfio_binding
short_description: Bind devices to vfio-pci, by address
description:
  - Binds each device, and the other functions of its card that share its IOMMU group, to C(vfio-pci).
    A udev rule does so again at every boot.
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
"""

EXAMPLES = r"""
- name: Take one of two identical cards
  acme.accel.vfio_binding:
    devices: ["0000:3b:00.0"]
  become: true
"""

RETURN = r"""
bound:
  description: The address of every function concerned.
  returned: success
  type: list
  elements: str
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.declarations import device_list
from ..module_utils.pci.binding import bind

ARGUMENT_SPEC = {"devices": {"type": "list", "elements": "raw", "required": True}}


def execute(options: Options, check_mode: bool) -> Result:
    return bind([device["address"] for device in device_list(options["devices"])], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
