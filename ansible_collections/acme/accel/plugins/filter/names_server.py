# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: names_server
short_description: Say whether a list of names, globs and ranges names a server
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.3.0
author: acme.accel maintainers
options:
  _input:
    description: The entries, as a list or separated by commas.
    type: raw
    required: true
  server:
    description: The server's name.
    type: str
    required: true
positional: server
"""

EXAMPLES = r"""
named: "{{ accel_decommission | acme.accel.names_server(inventory_hostname) }}"
"""

RETURN = r"""
_value:
  description: Whether one of them names it, and none subtracts it.
  type: bool
"""

from collections.abc import Callable

from ..plugin_utils.selection import names_server


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"names_server": names_server}
