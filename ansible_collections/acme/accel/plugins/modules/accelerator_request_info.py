#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: accelerator_request_info
short_description: List Cyborg's accelerator requests
description:
  - An admin sees every project's. Each option that is given narrows the list.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.reads
options:
  profile:
    description: A device profile's name.
    type: str
  instance:
    description: An instance's UUID.
    type: str
  hypervisor:
    description: A compute node's name, full or short.
    type: str
  leaks:
    description: Ask Nova for each request's guest, and say which have none.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: List the requests, and which of them have leaked
  acme.accel.accelerator_request_info:
    cloud: production
    leaks: true
  delegate_to: localhost
  register: found
"""

RETURN = r"""
deployed:
  description: Whether the cloud has a Cyborg. Without one, there are no requests.
  returned: success
  type: bool
requests:
  description: Each request, as M(acme.accel.accelerator_request) gives it. With O(leaks), C(leak) is a reason or null.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import arqs
from ..module_utils.cloud.services import Services
from ..module_utils.tenancy import uuid_of

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "profile": {"type": "str"},
    "instance": {"type": "str"},
    "hypervisor": {"type": "str"},
    "leaks": {"type": "bool", "default": False},
}


def _same_host(one: str, other: str) -> bool:
    return one in (other, other.partition(".")[0]) or other == one.partition(".")[0]


def execute(options: Options, check_mode: bool) -> Result:
    services = Services(options["cloud"])
    instance = None if options["instance"] is None else uuid_of(options["instance"], "instance")
    cyborg = services.cyborg_if_deployed
    found = [
        each
        for each in (cyborg.requests() if cyborg else [])
        if options["profile"] in (None, each["device_profile_name"])
        and instance in (None, each["instance_uuid"])
        and (options["hypervisor"] is None or _same_host(options["hypervisor"], each["hostname"] or ""))
    ]
    requests = arqs.with_leaks(services, found) if options["leaks"] else [arqs.describe(each) for each in found]
    return {"changed": False, "deployed": cyborg is not None, "requests": requests}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
