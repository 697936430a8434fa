#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: check_inventory
short_description: Check a server's variables
description:
  - Fails if a variable whose name starts with C(accel_) has a misspelt key or a value that cannot be used.
  - Where consent is given, it also fails if that names nothing, or if the server has the same BMC as another.
  - For the collection's own roles. It may change in any release.
version_added: 0.6.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
"""

EXAMPLES = r"""
- name: Check the inventory
  acme.accel.check_inventory:
"""
