#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub_credential
short_description: Make a host's own application credential for Placement
description:
  - Makes a credential of O(cloud)'s user that can read providers, and write only the inventories of one host's devices.
  - It tries a new credential against Placement, and deletes it again if it allows too little or too much.
  - The caller chooses the secret and takes it to the host, so no result holds one.
version_added: 0.2.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.cloud.hypervisor
  - acme.accel.attributes.writes
options:
  state:
    description: What the host's credentials should be.
    type: str
    default: present
    choices:
      present: One works, and has the right rules. It is the one in O(installed) if that will do. None is deleted.
      pruned: Only O(keep) is left. Ask for this once the host has it.
      absent: None is left.
  server:
    description: The host's name in the inventory, which its credential records. The default is O(hypervisor).
    type: str
  trust_name:
    description: Turn this off where O(hypervisor) is the host's own word, to refuse another server's compute node.
    type: bool
    default: true
  devices:
    description: The PCI addresses of the devices to cover. One that has no provider gives a warning.
    type: list
    elements: str
    default: []
  enrolled:
    description: More addresses, which are covered as long as they have a provider.
    type: list
    elements: str
    default: []
  installed:
    description: The host's C(placement.json) in base64, as M(ansible.builtin.slurp) returns it.
    type: str
  secret:
    description: The secret for a new credential, of 32 characters or more. O(state=present) needs it.
    type: str
  keep:
    description: The id of the credential that the host has. O(state=pruned) needs it.
    type: str
"""

EXAMPLES = r"""
- name: Make a credential for one GPU
  acme.accel.scrub_credential:
    cloud: accel-gate
    hypervisor: gpu01.example.org
    devices: ["0000:3b:00.0"]
    secret: "{{ new_secret }}"
  delegate_to: localhost
  register: credential

- name: Delete the others, once the host has it
  acme.accel.scrub_credential:
    cloud: accel-gate
    hypervisor: gpu01.example.org
    state: pruned
    keep: "{{ credential.id }}"
  delegate_to: localhost
"""

RETURN = r"""
id:
  description: The credential that the host should have. Null in check mode, if it would be a new one.
  returned: success
  type: str
reason:
  description: Why a new one is needed, or null.
  returned: when O(state=present)
  type: str
superseded:
  description: The ids of the host's other credentials, which O(state=pruned) deletes.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._host.pci.identity import parse_address
from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud.connection import has_keystone, resolve
from ..module_utils.cloud.credentials import HostCredentials
from ..module_utils.errors import AccelError

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "state": {"type": "str", "default": "present", "choices": ["present", "pruned", "absent"]},
    "server": {"type": "str"},
    "trust_name": {"type": "bool", "default": True},
    "devices": {"type": "list", "elements": "str", "default": []},
    "enrolled": {"type": "list", "elements": "str", "default": []},
    "installed": {"type": "str", "no_log": True},
    "secret": {"type": "str", "no_log": True},
    "keep": {"type": "str"},
}
SHORTEST_SECRET = 32


def execute(options: Options, check_mode: bool) -> Result:
    secret = options["secret"] or ""
    if options["state"] == "present" and len(secret) < SHORTEST_SECRET:
        raise AccelError("`secret` is missing or short", f"Give {SHORTEST_SECRET} random characters or more.")
    devices, enrolled = ([parse_address(each) for each in options[key]] for key in ("devices", "enrolled"))
    server = options["server"] or options["hypervisor"]
    settings = resolve(options["cloud"])
    if options["state"] == "absent" and not has_keystone(settings):
        return {"changed": False, "id": None, "superseded": []}
    credentials = HostCredentials(settings, options["hypervisor"], server)
    if not options["trust_name"]:
        credentials.require_unclaimed()
    if options["state"] != "present":
        return credentials.prune(options["keep"] or "" if options["state"] == "pruned" else None, check_mode)
    return credentials.ensure(devices, enrolled, options["installed"] or "", secret, check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
