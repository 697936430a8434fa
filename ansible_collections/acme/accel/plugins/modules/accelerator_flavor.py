#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: accelerator_flavor
short_description: Give a flavor its devices, whoever owns them
description:
  - Placement says who owns each device. Nova's become C(pci_passthrough:alias), and Cyborg's a device profile, which is
    made and named in C(accel:device_profile). Other extra specs are left alone.
  - A profile is named after its content, so a change makes a new one, and existing guests keep theirs.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  name:
    description: The flavor's name.
    type: str
    required: true
  devices:
    description:
      - Each has the C(name) of an entry of C(accel_devices), and may have a C(count), C(traits) that each device must
        have, and the C(bitstream) that Cyborg is to load, as a Glance image's id. A name alone means one.
    type: raw
    required: true
  vcpus:
    description: With O(ram) and O(disk), the size with which to make the flavor, public, if Nova does not have it.
    type: int
  ram:
    description: In MiB.
    type: int
  disk:
    description: In GiB.
    type: int
  aliases:
    description: The aliases that Nova's API has. With this, a flavor that needs another is refused.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Offer two GPUs and a drive
  acme.accel.accelerator_flavor:
    cloud: production
    name: g2.h100
    vcpus: 32
    ram: 262144
    disk: 100
    devices:
      - {name: h100, count: 2}
      - {name: scratch}
  delegate_to: localhost
"""

RETURN = r"""
extra_specs:
  description: Those that ask for the devices.
  returned: success
  type: dict
profile:
  description: The device profile, as M(acme.accel.device_profile) gives it, or null if Nova owns all of the devices.
  returned: success
  type: dict
"""

from ..module_utils import tenancy
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import flavors
from ..module_utils.cloud.services import Services
from ..module_utils.errors import about

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "name": {"type": "str", "required": True},
    "devices": {"type": "raw", "required": True},
    "vcpus": {"type": "int"},
    "ram": {"type": "int"},
    "disk": {"type": "int"},
    "aliases": {"type": "list", "elements": "str"},
}


def execute(options: Options, check_mode: bool) -> Result:
    with about(options["name"]):
        flavor = tenancy.flavor({key: options[key] for key in tenancy.FLAVOR_KEYS})
        return flavors.apply(Services(options["cloud"]), flavor, options["aliases"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
