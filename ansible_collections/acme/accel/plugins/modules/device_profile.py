#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: device_profile
short_description: Have a device profile in Cyborg
description:
  - Cyborg cannot change a profile, so one that differs is deleted and made again, with a new UUID.
  - That, and removing one, is refused while an accelerator request uses it. A shelved guest has none, and gets the
    new profile when it returns.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  name:
    description: Its name, of letters, digits, C(_) and C(-).
    type: str
    required: true
  groups:
    description:
      - What it asks for, with Cyborg's keys C(resources:CLASS), C(trait:CUSTOM_NAME) and C(accel:KEY).
      - One provider serves a whole group, so give each whole device a group of its own. Up to 64 devices in all.
      - Needed for O(state=present).
    type: list
    elements: dict
  description:
    description: Leaving it out keeps the one that it has.
    type: str
  state:
    description: Whether it should exist.
    type: str
    default: present
    choices: [present, absent]
"""

EXAMPLES = r"""
- name: Ask for one FPGA with a bitstream
  acme.accel.device_profile:
    cloud: production
    name: gzip
    groups:
      - resources:FPGA: 1
        trait:CUSTOM_FPGA_INTEL: required
        accel:bitstream_id: 3f0f4b1c-6f52-4d0e-9d5b-0a1c2f6e8b77
  delegate_to: localhost
"""

RETURN = r"""
profile:
  description: Its C(name), C(uuid), C(description) and C(groups), or null if it is absent.
  returned: success
  type: dict
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import profiles
from ..module_utils.cloud.services import Services
from ..module_utils.errors import AccelError, about

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "name": {"type": "str", "required": True},
    "groups": {"type": "list", "elements": "dict"},
    "description": {"type": "str"},
    "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
}


def execute(options: Options, check_mode: bool) -> Result:
    with about(options["name"]):
        name = profiles.parse_name(options["name"])
        groups = profiles.parse_groups(options["groups"]) if options["state"] == "present" else None
        if len(options["description"] or "") > 255:
            raise AccelError("its description has more than 255 characters", "Shorten it.")
        return profiles.ensure(Services(options["cloud"]).cyborg, name, groups, options["description"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
