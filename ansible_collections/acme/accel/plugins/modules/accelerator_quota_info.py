#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: accelerator_quota_info
short_description: Show each project's use of its limits on devices
description:
  - Covers each resource class that has a registered limit, other than those for CPUs, memory and disk.
  - It asks Placement once for each project. A cloud without Keystone has no limits.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.reads
"""

EXAMPLES = r"""
- name: See who has how many
  acme.accel.accelerator_quota_info:
    cloud: production
  delegate_to: localhost
  register: use
"""

RETURN = r"""
quotas:
  description: One for each class.
  returned: success
  type: list
  elements: dict
  contains:
    resource_class: {description: The class., type: str}
    default: {description: Its default limit. V(-1) is unlimited., type: int}
    projects:
      description: Those that use it or have a limit of their own, as M(acme.accel.accelerator_quota) gives them.
      type: list
      elements: dict
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import quotas
from ..module_utils.cloud.services import Services

ARGUMENT_SPEC = {"cloud": {"type": "raw"}}


def execute(options: Options, check_mode: bool) -> Result:
    return {"changed": False, "quotas": quotas.survey(Services(options["cloud"]))}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
