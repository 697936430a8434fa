#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: check_bmc
short_description: Check a server's variables, and that its BMCs are no other server's
description:
  - Does all that M(acme.accel.check_inventory) does, and asks the server's BMC which system it is.
  - Where consent names the server, it asks every other BMC of the inventory too, once in a play.
  - For the collection's own roles. It may change in any release.
version_added: 0.7.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  held:
    description: A hook holds the server, so its BMC is asked although Ironic or Metal3 owns it.
    type: bool
    default: false
  everyone:
    description: Ask every BMC even without consent, and fail in a slice of an AWX job.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Check the inventory
  acme.accel.check_bmc:
"""

RETURN = r"""
fingerprint:
  description: A digest of the server's addresses and of the consent, by which a later job knows what was checked.
  type: str
  returned: success
"""
