#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: provision_report
short_description: Show what became of each server and card
description:
  - Prints the table that ends the playbook C(provision), and gives AWX each server's artifact.
  - For the collection's own playbooks. It may change in any release.
version_added: 0.6.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
"""

EXAMPLES = r"""
- name: Show the outcomes
  acme.accel.provision_report:
  run_once: true
"""
