# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: nova_controller_settings
short_description: Work out the PCI settings of Nova's controllers
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: What M(acme.accel.nova_info) found on each compute host, with its C(name).
    type: dict
    required: true
  cloud:
    description: What M(acme.accel.placement_info) says of the whole cloud.
    type: dict
    required: true
  settings:
    description: The settings that the service has.
    type: list
    required: true
  file:
    description: Where the new ones will be written.
    type: str
    required: true
  kolla:
    description: Whether that is one of kolla's overrides.
    type: bool
    required: true
"""

EXAMPLES = r"""
new: "{{ hosts | acme.accel.nova_controller_settings(cloud=cloud, settings=old, file=file, kolla=false) }}"
"""

RETURN = r"""
_value:
  description: The C(text), and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.nova_config.controllers import controller_settings


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"nova_controller_settings": controller_settings}
