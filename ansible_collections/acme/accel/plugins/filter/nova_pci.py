# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: nova_pci
short_description: Work out Nova's PCI settings
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
options:
  _input:
    description: The selected devices that Nova owns.
    type: list
    required: true
  classes:
    description: Each device's resource class, by address, as M(acme.accel.device_providers) returned it.
    type: dict
    required: true
positional: classes
"""

EXAMPLES = r"""
pci: "{{ devices | acme.accel.nova_pci(providers.resource_classes) }}"
"""

RETURN = r"""
_value:
  description: The lists C(device_spec) and C(alias), and the parents of each of the C(mdev_types).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.nova import pci_settings


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"nova_pci": pci_settings}
