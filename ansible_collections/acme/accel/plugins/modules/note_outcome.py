#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: note_outcome
short_description: Give AWX a server's outcome
description:
  - Leaves an artifact under a key that no other server has.
  - For the collection's own roles. It may change in any release.
version_added: 0.6.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  playbook: {description: The playbook's name., type: str, required: true}
  outcome: {description: What became of the server., type: str, required: true}
  details: {description: More keys for the artifact., type: dict, required: true}
"""

EXAMPLES = r"""
- name: Note the outcome
  acme.accel.note_outcome:
    playbook: audit
    outcome: done
    details: {findings: []}
"""
