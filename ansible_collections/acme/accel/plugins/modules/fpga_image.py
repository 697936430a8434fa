#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fpga_image
short_description: Load a bitstream into FPGAs that are on their own driver
description:
  - Loads a GBS with OPAE, or an xclbin with XRT, and reads its id back. A card that has that id already is left alone.
  - If any card is on VFIO or enrolled for tenants, or needs the image and is in use, nothing is changed.
  - It writes no flash, so the bitstream lasts until the card loses power. It does not clear the card's memory.
version_added: 0.2.0
author: acme.accel maintainers
requirements:
  - C(fpgaconf) from OPAE, or C(xrt-smi) or C(xbutil) from XRT
extends_documentation_fragment:
  - acme.accel.attributes.writes
options:
  devices:
    description:
      - PCI addresses in quotes, or devices as M(acme.accel.pci_info) returns them.
      - For XRT, name the card's user function.
    type: list
    elements: raw
    required: true
  image:
    description: The full path of a GBS or xclbin file on the host.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Load an accelerator into an Alveo card
  acme.accel.fpga_image:
    devices: ["0000:3b:00.1"]
    image: /srv/bitstreams/transcode.xclbin
  become: true
"""

RETURN = r"""
id:
  description: The image's UUID, which each card now reports.
  returned: success
  type: str
sha256:
  description: The SHA-256 of the file.
  returned: success
  type: str
"""

from ..module_utils._agent.host import managed_addresses
from ..module_utils._host.devices.programming import program
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.declarations import device_list
from ..module_utils.values import absolute_path

ARGUMENT_SPEC = {
    "devices": {"type": "list", "elements": "raw", "required": True},
    "image": {"type": "path", "required": True},
}


def execute(options: Options, check_mode: bool) -> Result:
    addresses = [device["address"] for device in device_list(options["devices"])]
    return program(addresses, absolute_path(options["image"], "image"), managed_addresses(), check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
