# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: audit_report
short_description: Join the audits of all servers
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: Each server's audit by its name, or null if it has none.
    type: dict
    required: true
  requests:
    description: The result of M(acme.accel.accelerator_request_info).
    type: dict
  quotas:
    description: The result of M(acme.accel.accelerator_quota_info).
    type: dict
"""

EXAMPLES = r"""
report: "{{ servers | acme.accel.audit_report }}"
"""

RETURN = r"""
_value:
  description: The report as C(json) and C(html), its C(summary), and the C(messages) of each server that has findings.
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.audit.report import audit_report


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"audit_report": audit_report}
