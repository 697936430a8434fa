# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: inventory_problems
short_description: Check a server's variables
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
options:
  _input:
    description: The variables whose names start with C(accel_).
    type: dict
    required: true
"""

EXAMPLES = r"""
problems: "{{ {'accel_bmc': accel_bmc} | acme.accel.inventory_problems }}"
"""

RETURN = r"""
_value:
  description: What is wrong, and how to correct it.
  type: list
"""

from collections.abc import Callable

from ..plugin_utils.inventory import find_problems


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"inventory_problems": find_problems}
