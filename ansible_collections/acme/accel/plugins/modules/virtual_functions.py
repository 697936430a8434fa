#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: virtual_functions
short_description: Split devices into SR-IOV virtual functions or vGPUs
description:
  - Makes virtual functions and binds them to VFIO, or makes vGPUs, as mediated devices or through NVIDIA's attributes
    on each virtual function. A systemd unit does so again at every boot.
  - A change removes all of a device's parts first, and so is refused while a guest or the host uses any of them.
  - acme.accel does not scrub these parts between tenants.
version_added: 0.1.0
author: acme.accel maintainers
requirements: [pyudev]
extends_documentation_fragment:
  - acme.accel.attributes.writes
options:
  devices:
    description: The physical devices, as PCI addresses in quotes or as M(acme.accel.pci_info) returns them.
    type: list
    elements: raw
    required: true
  count:
    description: How many parts each device has. V(0) removes them.
    type: int
    required: true
  vgpu_type:
    description: The id or name of a vGPU type. Without it, the parts are plain virtual functions.
    type: raw
"""

EXAMPLES = r"""
- name: Split a GPU in four
  acme.accel.virtual_functions:
    devices: ["0000:3b:00.0"]
    count: 4
    vgpu_type: L40S-12Q
  become: true
"""

RETURN = r"""
parts:
  description:
    - For each device's address, its parts.
    - Each has an C(address) and a C(device_id), and its C(vgpu_type) and C(mdev) UUID or null.
  returned: success
  type: dict
"""

from ..module_utils._host.pci.sharing import Share, share
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.declarations import device_list, vgpu_type
from ..module_utils.errors import AccelError

ARGUMENT_SPEC = {
    "devices": {"type": "list", "elements": "raw", "required": True},
    "count": {"type": "int", "required": True},
    "vgpu_type": {"type": "raw"},
}


def execute(options: Options, check_mode: bool) -> Result:
    if options["count"] < 0:
        raise AccelError("count is below zero", "Correct it.")
    wanted = Share(options["count"], vgpu_type(options["vgpu_type"]) if options["count"] else None)
    return share([device["address"] for device in device_list(options["devices"])], wanted, check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
