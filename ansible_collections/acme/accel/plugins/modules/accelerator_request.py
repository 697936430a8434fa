#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: accelerator_request
short_description: Create, bind, unbind and delete Cyborg's accelerator requests
description:
  - Nova does this for its own guests. This is for other consumers, for trying a device, and for clearing leaks.
  - A batch is bound whole or not at all. If a part fails, the rest is unbound, and requests that were made for it are
    deleted.
  - It allocates nothing in Placement, and refuses a provider that is closed, or is allocated to another instance.
  - It does not unbind or delete a request whose device Placement has allocated to its instance.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  service_cloud:
    description:
      - A login with the role C(service), in the form of O(cloud). Its token goes along as the service token.
      - Cyborg wants one to bind, to unbind, and to delete what is bound, even from an admin.
    type: raw
  state:
    description: What the requests should be.
    type: str
    default: present
    choices:
      present: The project has a whole unbound set for O(profile).
      bound: O(requests), or new ones for O(profile), are bound to O(instance).
      unbound: O(requests), or those of O(instance), are unbound.
      absent: O(requests), those of O(instance), or the project's unbound ones for O(profile) are deleted.
  profile:
    description: A device profile's name.
    type: str
  requests:
    description: Their UUIDs, or the requests as this module returns them.
    type: list
    elements: raw
  instance:
    description: The instance's UUID.
    type: str
  hypervisor:
    description: The compute node to bind to.
    type: str
  providers:
    description: By name, UUID or PCI address, a provider there for each of the profile's groups, or one for all.
    type: list
    elements: raw
  timeout:
    description: Seconds to wait for a bind, which may load a bitstream.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Bind two GPUs
  acme.accel.accelerator_request:
    cloud: production
    service_cloud: nova-service
    state: bound
    profile: two-gpus
    hypervisor: gpu01.example.org
    providers: ["0000:3b:00.0", "0000:5e:00.0"]
    instance: 8d2c6a0e-55b1-4c57-a1a4-7c0f4f6d2b19
  delegate_to: localhost
  register: batch

- name: Unbind and delete them
  acme.accel.accelerator_request:
    cloud: production
    service_cloud: nova-service
    state: absent
    instance: 8d2c6a0e-55b1-4c57-a1a4-7c0f4f6d2b19
  delegate_to: localhost
"""

RETURN = r"""
requests:
  description: The requests, in the order of their groups. In check mode, new ones have made-up ids.
  returned: success
  type: list
  elements: dict
  contains:
    uuid: {description: Its UUID., type: str}
    state: {description: "Cyborg's word for it, such as V(Initial), V(Bound) or V(Unbound).", type: str}
    profile: {description: Its device profile., type: str}
    group: {description: "Its group in that, from 0.", type: int}
    project: {description: Its project's id., type: str}
    hypervisor: {description: The compute node that it is bound to., type: str}
    provider: {description: The UUID of the provider that it is bound to., type: str}
    instance: {description: The instance that it is bound to., type: str}
    attach_handle:
      description: Once it is bound, the handle's C(type), C(uuid), PCI C(address), and Cyborg's own C(info).
      type: dict
"""

from collections.abc import Mapping
from contextlib import suppress

from ..module_utils._host.pci.identity import parse_address
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.cloud import arq_binding, arqs
from ..module_utils.cloud.cyborg import Request
from ..module_utils.cloud.services import Services
from ..module_utils.errors import AccelError
from ..module_utils.tenancy import uuid_of
from ..module_utils.values import words

ARGUMENT_SPEC = {
    "cloud": {"type": "raw"},
    "service_cloud": {"type": "raw"},
    "state": {"type": "str", "default": "present", "choices": ["present", "bound", "unbound", "absent"]},
    "profile": {"type": "str"},
    "requests": {"type": "list", "elements": "raw"},
    "instance": {"type": "str"},
    "hypervisor": {"type": "str"},
    "providers": {"type": "list", "elements": "raw"},
    "timeout": {"type": "int", "default": 300},
}
_ONE_OF = {
    "present": ("profile",),
    "bound": ("profile", "requests"),
    "unbound": ("requests", "instance"),
    "absent": ("profile", "requests", "instance"),
}


def _check(options: Options) -> None:
    state = options["state"]
    binding = ("hypervisor", "providers", "instance") if state == "bound" else ()
    given = [key for key in _ONE_OF["absent"] if options[key] is not None and key not in binding]
    if len(given) != 1 or given[0] not in _ONE_OF[state]:
        raise AccelError(f"the state {state} takes just one of: {', '.join(_ONE_OF[state])}", "Give that.")
    for key in (key for key in binding if not options[key]):
        raise AccelError(f"a bind needs `{key}`", "Give it.")


def _named(services: Services, options: Options) -> list[Request]:
    given = [each.get("uuid") if isinstance(each, Mapping) else each for each in options["requests"]]
    uuids = {uuid_of(each, "a request") for each in given}
    found = arqs.having(services.cyborg, "uuid", uuids)
    for missing in sorted(uuids - {each["uuid"] for each in found}):
        if options["state"] != "absent":
            raise AccelError(f"Cyborg has no request {missing}", "List them with acme.accel.accelerator_request_info.")
    return found


def _provider(given: str) -> str:
    with suppress(AccelError):
        return parse_address(given)
    return given


def execute(options: Options, check_mode: bool) -> Result:
    _check(options)
    services, state, profile = (
        Services(options["cloud"], options["service_cloud"]),
        options["state"],
        options["profile"],
    )
    if state == "present":
        return arqs.create(services.cyborg, profile, check_mode)
    instance = None if options["instance"] is None else uuid_of(options["instance"], "instance")
    requests = [] if options["requests"] is None else _named(services, options)
    if state == "bound":
        providers = [_provider(each) for each in words(options["providers"], "providers")]
        target = arq_binding.Target(options["hypervisor"], providers, str(instance))
        return arq_binding.bind(services, profile, requests, target, options["timeout"], check_mode)
    if instance:
        requests = arqs.having(services.cyborg, "instance_uuid", [instance])
    elif profile is not None:
        requests = arqs.spare(services.cyborg, profile)
    return arqs.release(services, requests, state == "absent", check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
