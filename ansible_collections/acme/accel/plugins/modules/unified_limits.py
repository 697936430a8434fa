#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: unified_limits
short_description: Copy Nova's own quotas into Keystone, before it changes to unified limits
description:
  - With the unified limits driver Nova ignores the quotas in its database, so a cloud would lose them all.
  - This makes Keystone's limits on servers, cores, memory and the rest equal to Nova's, for every project.
  - Once it has seen Nova go by Keystone's limits, it registers the limit C(acme-accel-in-force), and copies no more.
  - It changes nothing if Nova is older than 34, or has a quota that unified limits cannot express.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  login:
    description: Who Nova will read the limits as. It must have the role C(admin).
    type: dict
    suboptions:
      user: {description: The user's name or id., type: str, required: true}
      project: {description: The project's name or id., type: str, required: true}
"""

EXAMPLES = r"""
- name: See what would be copied
  acme.accel.unified_limits:
    cloud: production
  delegate_to: localhost
  check_mode: true
  diff: true
"""

RETURN = r"""
in_force:
  description: Whether Nova has been seen to go by Keystone's limits.
  returned: success
  type: bool
endpoint_id:
  description: The endpoint to name in Nova's C([oslo_limit]).
  returned: success
  type: str
losses:
  description: Each quota that unified limits cannot express.
  returned: when it fails for those
  type: list
  elements: str
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import quota_driver
from ..module_utils.cloud.services import Services

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "login": {
        "type": "dict",
        "options": {"user": {"type": "str", "required": True}, "project": {"type": "str", "required": True}},
    },
}


def execute(options: Options, check_mode: bool) -> Result:
    return quota_driver.copy_quotas(Services(options["cloud"]), options["login"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
