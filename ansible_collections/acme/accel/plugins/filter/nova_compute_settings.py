# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: nova_compute_settings
short_description: Work out nova-compute's PCI settings
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: The selected devices, whoever owns them.
    type: list
    required: true
  classes:
    description: Each device's resource class, by address, as M(acme.accel.device_providers) returned it.
    type: dict
    required: true
  nova:
    description: What M(acme.accel.nova_info) found on the host.
    type: dict
    required: true
  file:
    description: Where the settings will be written.
    type: str
    required: true
  hypervisor:
    description: The compute node's name.
    type: str
    required: true
  uuids:
    description: By address, the providers that may have their alias's trait. None of them may be open as Nova made it.
    type: dict
    required: true
  overrides:
    description: With kolla, the settings in its overrides.
    type: list
  flavors:
    description: The declared flavors, some of which need an alias of their own.
    type: list
  leaving:
    description: The addresses of devices to leave out.
    type: list
  reusable:
    description: The addresses of devices that get no C(one_time_use) yet.
    type: list
"""

EXAMPLES = r"""
settings: >-
  {{ devices | acme.accel.nova_compute_settings(classes=classes, nova=nova, file=file, hypervisor=name, uuids=uuids) }}
"""

RETURN = r"""
_value:
  description: The C(text), our C(provider_config), any C(problems), and whether these devices are C(deployed) already.
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.nova_config.compute import compute_settings


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"nova_compute_settings": compute_settings}
