#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub_credential_info
short_description: See whether a host's credential for Placement will last
description:
  - Logs in as the user that hosts' credentials are made from, and looks one of them up.
version_added: 0.3.0
author: acme.accel maintainers
requirements: [openstacksdk]
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  cloud:
    description: That user's entry in C(clouds.yaml), by name or as a dictionary. The default is the C(OS_*) variables.
    type: raw
  id:
    description: The credential's id, as M(acme.accel.scrub_info) returns it.
    type: str
"""

EXAMPLES = r"""
- name: Look up the host's credential
  acme.accel.scrub_credential_info:
    cloud: accel-gate
    id: "{{ ledger.health.credential_id }}"
  delegate_to: localhost
  register: credential
"""

RETURN = r"""
keystone:
  description: Whether the cloud has Keystone. Without it, hosts have no credentials of their own.
  returned: success
  type: bool
exists:
  description: Whether the user has that credential.
  returned: success
  type: bool
expiring:
  description: When the C(host)'s credential and the user's own C(login) end, for each that does so within 30 days.
  returned: success
  type: dict
"""

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud.connection import resolve
from ..module_utils.cloud.credentials import lifetimes

ARGUMENT_SPEC = {"cloud": CLOUD_OPTIONS["cloud"], "id": {"type": "str"}}


def execute(options: Options, check_mode: bool) -> Result:
    return {"changed": False, **lifetimes(resolve(options["cloud"]), options["id"])}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
