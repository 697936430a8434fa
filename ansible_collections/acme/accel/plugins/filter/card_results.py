# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: card_results
short_description: Say what each card runs
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.5.0
author: acme.accel maintainers
options:
  _input:
    description: Results of M(acme.accel.server_cards), of which the last that has cards counts.
    type: list
    required: true
"""

EXAMPLES = r"""
cards: "{{ [provision_brought_up, provision_checked] | acme.accel.card_results }}"
"""

RETURN = r"""
_value:
  description: Each card's C(name), C(serial), C(version) and C(mode).
  type: list
"""

from collections.abc import Callable

from ..plugin_utils.outcomes import card_results


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"card_results": card_results}
