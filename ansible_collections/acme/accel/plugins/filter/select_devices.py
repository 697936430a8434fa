# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: select_devices
short_description: Join declarations to the devices that they match
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
options:
  _input:
    description: The value of C(accel_devices).
    type: list
    required: true
  found:
    description: For each declaration, the devices that M(acme.accel.pci_info) returned for its match.
    type: list
    required: true
positional: found
"""

EXAMPLES = r"""
selection: "{{ accel_devices | acme.accel.select_devices(scan.matched) }}"
"""

RETURN = r"""
_value:
  description: The C(devices), each with its declared settings, and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.selection import select


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"select_devices": select}
