# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: card_waves
short_description: Group a server's cards by the order in which they come up
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
options:
  _input:
    description: The value of C(accel_nested).
    type: list
    required: true
"""

EXAMPLES = r"""
waves: "{{ accel_nested | acme.accel.card_waves }}"
"""

RETURN = r"""
_value:
  description: Lists of names. The cards of one list install side by side.
  type: list
"""

from collections.abc import Callable

from ..plugin_utils.card_order import waves


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"card_waves": waves}
