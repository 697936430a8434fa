# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: batches
short_description: Give the sizes of a rollout's batches
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.6.0
author: acme.accel maintainers
options:
  _input:
    description: Each server's C(accel_serial).
    type: list
    required: true
"""

EXAMPLES = r"""
serial: "{{ ['1,10,25%', ''] | acme.accel.batches }}"
"""

RETURN = r"""
_value:
  description: The sizes, as a play's C(serial) takes them.
  type: list
"""

from collections.abc import Callable

from ..plugin_utils.batches import agreed_batches


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"batches": agreed_batches}
