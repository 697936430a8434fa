# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: metal3_bmcs
short_description: Read a BareMetalHost's BMC and cards, with the logins in their Secrets
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.5.0
author: acme.accel maintainers
requirements: [kubernetes]
options:
  _terms:
    description: The host's namespace, its name, and the value of C(accel_metal3_cluster).
    type: list
    elements: raw
    required: true
"""

EXAMPLES = r"""
bmcs: "{{ lookup('acme.accel.metal3_bmcs', 'metal3', 'gpu01', {}) }}"
"""

RETURN = r"""
_raw:
  description:
    - C(bmc) and C(cards), in the forms of C(accel_bmc) and C(accel_nested). They hold passwords.
    - Or only C(problem), since a task that hides its secrets would hide an error too.
  type: list
  elements: dict
"""

from functools import cache, partial
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils.errors import AccelError
from ..module_utils.gate.metal3_host import Host
from ..plugin_utils.sources.metal3 import connect


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[dict[str, Any]]:
        namespace, name, settings = terms
        try:
            cluster = connect(settings)
            host, login = Host(cluster.host(namespace, name)), cache(partial(cluster.login, namespace))
            return [{"bmc": host.bmc(login), "cards": host.cards(login)}]
        except AccelError as error:
            return [{"problem": str(error)}]
