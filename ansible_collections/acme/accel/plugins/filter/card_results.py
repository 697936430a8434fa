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
    description: The results of M(acme.accel.nested_device), looped over the cards' names.
    type: list
    required: true
"""

EXAMPLES = r"""
cards: "{{ provision_plan.results | acme.accel.card_results }}"
"""

RETURN = r"""
_value:
  description: Each card's C(name), C(serial), C(version) and C(mode).
  type: list
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any


def card_results(results: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{"name": each["item"], **{key: each[key] for key in ("serial", "version", "mode")}} for each in results]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"card_results": card_results}
