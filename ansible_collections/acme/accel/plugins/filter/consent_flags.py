# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: consent_flags
short_description: Say which flags would give the consent that tasks lacked
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
options:
  _input:
    description: The C(consent) of each failed result.
    type: list
    required: true
"""

EXAMPLES = r"""
flags: "{{ cards.results | map(attribute='consent') | acme.accel.consent_flags }}"
"""

RETURN = r"""
_value:
  description: One C(-e) for each variable, quoted for a shell.
  type: str
"""

from collections.abc import Callable

from ..module_utils.consent import flags


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"consent_flags": flags}
