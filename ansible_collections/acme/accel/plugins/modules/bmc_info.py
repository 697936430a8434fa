#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_info
short_description: Read a server and its accelerators from its BMC
description:
  - Returns the system behind a Redfish BMC, and each physical DPU, GPU and FPGA that the BMC lists.
  - Fails if the BMC forbids a part of that, as one does whose password must be changed.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.bmc.server
  - acme.accel.attributes.reads
"""

EXAMPLES = r"""
- name: See what is in a server
  acme.accel.bmc_info:
    address: gpu01-bmc.example.org
    username: root
    password: "{{ vault_bmc }}"
  delegate_to: localhost
  register: bmc
"""

RETURN = r"""
system:
  description:
    - Its C(path), C(manufacturer), C(model), C(serial), C(uuid), C(power), C(boot_progress) and C(health).
    - Null if the BMC has several servers and O(address) names none. RV(devices) then has those of them all.
  returned: success
  type: dict
denied:
  description: The BMC refused the user or the password.
  returned: when that is the failure
  type: bool
systems:
  description: The path of every system behind the BMC.
  returned: success
  type: list
  elements: str
devices:
  description: One entry for each physical accelerator. What the BMC does not say is null.
  returned: success
  type: list
  elements: dict
  contains:
    kind: {description: "V(dpu), V(gpu) or V(fpga).", type: str}
    serial: {description: "The serial number, without padding. The GPUs of one module share it.", type: str}
    model: {description: The model., type: str}
    firmware: {description: The firmware version., type: str}
    path: {description: A Redfish resource that stands for it., type: str}
"""

from ..module_utils._redfish.discovery import discover
from ..module_utils._redfish.systems import find_server
from ..module_utils.ansible_module import SERVER_BMC_OPTIONS, Options, Result, run

ARGUMENT_SPEC = SERVER_BMC_OPTIONS


def execute(options: Options, check_mode: bool) -> Result:
    from ..module_utils._redfish.session import Session

    with Session(options) as session:
        if options["serial"]:
            find_server(session, options["serial"])
        return {"changed": False, **discover(session)}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
