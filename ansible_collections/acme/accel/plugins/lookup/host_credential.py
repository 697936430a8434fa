# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: host_credential
short_description: Resolve the scrub service's settings for Placement
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
requirements: [openstacksdk]
options:
  _terms:
    description: The values of C(accel_scrub_cloud) and C(accel_cloud), which must be different identities.
    type: list
    elements: raw
    required: true
"""

EXAMPLES = r"""
credential: "{{ lookup('acme.accel.host_credential', accel_scrub_cloud, accel_cloud) }}"
"""

RETURN = r"""
_raw:
  description:
    - Settings that need no other file.
    - Under Keystone they lack an id and a secret, which M(acme.accel.scrub_credential) provides.
    - Without Keystone they hold the cloud's own secret.
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils.cloud.connection import for_host, resolve
from ..module_utils.errors import AccelError, about


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[dict[str, Any]]:
        try:
            with about("accel_scrub_cloud"):
                return [for_host(*map(resolve, terms))]
        except AccelError as error:
            raise AnsibleLookupError(str(error)) from None
