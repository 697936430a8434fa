# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: narrow_devices
short_description: Keep the devices that an operator has named
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.2.0
author: acme.accel maintainers
options:
  _input:
    description: The host's declared devices.
    type: list
    required: true
  wanted:
    description: The value of C(accel_scrub_devices).
    type: raw
    required: true
  recorded:
    description: The devices in the host's ledger, to take also those that are not found.
    type: list
    default: []
positional: wanted, recorded
"""

EXAMPLES = r"""
targets: "{{ discovery_devices | acme.accel.narrow_devices('h100') }}"
"""

RETURN = r"""
_value:
  description: The C(devices), whether all were named C(by_address), and any C(problems).
  type: dict
"""

from collections.abc import Callable

from ..plugin_utils.selection import narrow


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"narrow_devices": narrow}
