# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: cyborg_agent_settings
short_description: Work out cyborg-agent's settings
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.4.0
author: acme.accel maintainers
options:
  _input:
    description: The declared devices, whoever owns them.
    type: list
    required: true
  hypervisor:
    description: The compute node's name.
    type: str
    required: true
  agent:
    description: What M(acme.accel.cyborg_info) found.
    type: dict
    required: true
  nova:
    description: What M(acme.accel.nova_info) found.
    type: dict
    required: true
  file:
    description: Where the new ones will be written.
    type: str
    required: true
  overrides:
    description: The settings in kolla's overrides, where it deploys.
    type: list
  leaving:
    description: Addresses to leave out.
    type: list
"""

EXAMPLES = r"""
new: "{{ devices | acme.accel.cyborg_agent_settings(hypervisor=name, agent=agent, nova=nova, file=file) }}"
"""

RETURN = r"""
_value:
  description: The C(text), and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.cyborg_config import agent_settings


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"cyborg_agent_settings": agent_settings}
