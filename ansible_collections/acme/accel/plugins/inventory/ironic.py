# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: ironic
short_description: Ironic's nodes, each with its cards
description:
  - Reads a file whose name ends in C(ironic.yml) or C(ironic.yaml).
  - Each node that has no parent becomes a host in C(accel_servers), with C(accel_ironic_node), C(accel_bmc),
    C(accel_nested) and the facts in C(ironic). No variable holds a password.
  - Its cards are those in its C(driver_info.accel_nested), or else its children that have a Redfish address.
version_added: 0.5.0
author: acme.accel maintainers
requirements: [openstacksdk]
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: This plugin.
    type: str
    required: true
    choices: [acme.accel.ironic]
  cloud:
    description:
      - The name of an entry in C(clouds.yaml). Each host gets it as C(accel_ironic_cloud).
      - Without it, the C(OS_*) environment variables are used.
    type: str
  serials:
    description:
      - Give each inspected node its serial number as C(accel_bmc.serial), which its BMC must then report.
      - This takes a request for each such node.
    type: bool
    default: true
    version_added: 0.7.0
  page_size:
    description: How many to ask for at a time.
    type: int
    default: 500
"""

EXAMPLES = r"""
plugin: acme.accel.ironic
cloud: production
keyed_groups:
  - key: ironic.provision_state
    prefix: ironic
groups:
  with_cards: accel_nested is defined
"""

from collections.abc import Iterator

from ..module_utils.cloud.ironic import connect_to_ironic
from ..plugin_utils.sources import ironic
from ..plugin_utils.sources.base import Source, Variables


class InventoryModule(Source):
    NAME, SUFFIX = "acme.accel.ironic", "ironic"

    def servers(self) -> Iterator[tuple[str, Variables]]:
        cloud = self.get_option("cloud")
        found = ironic.servers(connect_to_ironic(cloud), self.get_option("page_size"), self.get_option("serials"))
        for name, variables in found:
            yield name, {**variables, "accel_ironic_cloud": cloud} if cloud else variables
