# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: nova_quota_settings
short_description: Work out the quota settings of Nova's controllers
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.4.0
author: acme.accel maintainers
options:
  _input:
    description: The settings that the service has.
    type: list
    required: true
  file:
    description: Where the new ones will be written.
    type: str
    required: true
  endpoint_id:
    description: The id of Nova's endpoint in Keystone.
    type: str
"""

EXAMPLES = r"""
new: "{{ old | acme.accel.nova_quota_settings(file=file, endpoint_id=id) }}"
"""

RETURN = r"""
_value:
  description: The C(text), the C(login) to check, the C(aliases), whether the driver C(is_theirs), and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.nova_config.quota import quota_settings


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"nova_quota_settings": quota_settings}
