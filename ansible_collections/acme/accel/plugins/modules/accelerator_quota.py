#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: accelerator_quota
short_description: Limit how many devices of a class each project may have
description:
  - Sets Keystone's unified limits on a resource class, for the compute service of the cloud's region.
  - It changes nothing if Placement does not have the class, or if Nova would not enforce the limit. That needs Nova 34
    or later, with the driver that the playbook C(acme.accel.tenancy) gives it.
  - An alias's devices count only where Nova's API has C(pci_in_placement). Only the playbook can check that.
  - A project that is over a new limit keeps its guests.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  resource_class:
    description: The class in Placement.
    type: str
    required: true
  default:
    description:
      - The limit of each project that has none of its own, as a number or V(unlimited).
      - It is needed the first time. Later, leaving it out keeps it.
    type: raw
  projects:
    description:
      - By a project's name or id, its limit as a number, V(unlimited), or V(default) to remove its own.
      - Projects that are not named keep what they have.
    type: dict
  state:
    description: With V(absent), all limits on the class are removed, which by Nova's default leaves it unlimited.
    type: str
    default: present
    choices: [present, absent]
  verify:
    description: Turn this off only to set or preview limits before Nova has been given its driver.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Give GPUs only to two projects
  acme.accel.accelerator_quota:
    cloud: production
    resource_class: PGPU
    default: 0
    projects: {research: 8, rendering: 2}
  delegate_to: localhost
"""

RETURN = r"""
default:
  description: The default limit. V(-1) is unlimited.
  returned: success
  type: int
projects:
  description: Each project that was named, or has a limit of its own.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: Its name., type: str}
    id: {description: Its id., type: str}
    limit: {description: "Its own limit, or the default. V(-1) is unlimited.", type: int}
    usage: {description: The units that Placement has allocated to it., type: int}
    headroom: {description: "What it may still take. Never below zero, except that V(-1) is unlimited.", type: int}
"""

from ..module_utils import tenancy
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import quotas
from ..module_utils.cloud.services import Services
from ..module_utils.errors import about

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "resource_class": {"type": "str", "required": True},
    "default": {"type": "raw"},
    "projects": {"type": "dict"},
    "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
    "verify": {"type": "bool", "default": True},
}


def execute(options: Options, check_mode: bool) -> Result:
    with about(options["resource_class"]):
        quota, services = tenancy.quota({key: options[key] for key in tenancy.QUOTA_KEYS}), Services(options["cloud"])
        if options["state"] == "absent":
            return quotas.remove(services, quota.resource_class, check_mode)
        return quotas.apply(services, quota, options["verify"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
