# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: without_flat_counts
short_description: Take classes and traits out of Nova's provider configuration
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: The C(provider_configs) that M(acme.accel.nova_info) returned.
    type: list
    required: true
  node:
    description: The compute node's name and UUID.
    type: list
    required: true
  names:
    description: The classes and traits.
    type: list
    required: true
positional: node, names
"""

EXAMPLES = r"""
files: "{{ nova.provider_configs | acme.accel.without_flat_counts([name, uuid], ['CUSTOM_GPU']) }}"
"""

RETURN = r"""
_value:
  description: The C(file) and new C(text) of each that has to change.
  type: list
"""

from collections.abc import Callable

from ..plugin_utils.nova_config.provider_config import without_flat_counts


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"without_flat_counts": without_flat_counts}
