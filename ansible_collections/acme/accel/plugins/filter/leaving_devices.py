# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: leaving_devices
short_description: Choose the devices to decommission
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: The selected devices.
    type: list
    required: true
  recorded:
    description: The devices that M(acme.accel.scrub_info) returned.
    type: list
    required: true
  wanted:
    description: Names from C(accel_devices), or PCI addresses. Empty means all.
    type: raw
    required: true
positional: recorded, wanted
"""

EXAMPLES = r"""
leaving: "{{ devices | acme.accel.leaving_devices(ledger.devices, 'h100') }}"
"""

RETURN = r"""
_value:
  description: The C(devices), whether they are the host's C(last), and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.selection import leaving


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"leaving_devices": leaving}
