# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: audit_server
short_description: Compare what an audit saw of one server
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: The server's declarations, and the results of the tasks that looked at it.
    type: dict
    required: true
"""

EXAMPLES = r"""
server: "{{ seen | acme.accel.audit_server }}"
"""

RETURN = r"""
_value:
  description: Its C(cards), C(devices) and C(findings).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.audit.server import audit_server


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"audit_server": audit_server}
