# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: artifact_key
short_description: Name a server's artifact for AWX
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.6.0
author: acme.accel maintainers
positional: playbook
options:
  _input:
    description: The server's name.
    type: str
    required: true
  playbook:
    description: The playbook's name.
    type: str
    required: true
"""

EXAMPLES = r"""
key: "{{ inventory_hostname | acme.accel.artifact_key('audit') }}"
"""

RETURN = r"""
_value:
  description: A valid variable name that no other server has.
  type: str
"""

from collections.abc import Callable

from ..plugin_utils.artifacts import artifact_key


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"artifact_key": artifact_key}
