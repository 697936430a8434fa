#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: placement_info
short_description: Read device providers, findings and allocation candidates from Placement
description:
  - With O(hypervisor), returns that compute node and the provider of each of its devices, whoever owns it.
  - With O(request), says which hosts could satisfy it now, and from which providers.
  - With O(full_names), says what the compute nodes are called in full.
  - With none of these, says which compute nodes report PCI devices.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.cloud.hypervisor
  - acme.accel.attributes.reads
options:
  hypervisor:
    description: The compute node's name. Its short or full form is tried too, and finding both is an error.
    type: str
    required: false
  moves:
    description: Also ask Nova which of the consumers of O(hypervisor)'s devices are resizes that await confirmation.
    type: bool
    default: false
    version_added: 0.3.0
  full_names:
    description:
      - Return RV(full_names), and nothing else.
      - To find a compute node by a short name that Nova does not use takes a listing of every provider in the cloud.
        For many servers, ask this once, and give O(hypervisor) the full names.
    type: bool
    default: false
    version_added: 0.6.0
  request:
    description: What a guest would ask for. It is limited to O(hypervisor), if that is given.
    type: dict
    version_added: 0.3.0
    suboptions:
      resource_class: {description: "The class, such as V(PGPU).", type: str, required: true}
      count: {description: How many units one host must have free., type: int, default: 1}
      traits: {description: The traits that each provider must have., type: list, elements: str, default: []}
      owner: {description: "Only this service's providers, such as V(nova) or V(cyborg).", type: str}
"""

EXAMPLES = r"""
- name: See which devices can be scheduled
  acme.accel.placement_info:
    cloud: production
    hypervisor: gpu01.example.org
  delegate_to: localhost
  register: tree

- name: See where Nova could give a guest two H100s
  acme.accel.placement_info:
    cloud: production
    request: {resource_class: PGPU, count: 2, traits: [CUSTOM_GPU_NVIDIA_2330], owner: nova}
  delegate_to: localhost
  register: offer
"""

RETURN = r"""
hypervisor:
  description: The name that Placement has for the compute node, or null if it has none.
  returned: with O(hypervisor)
  type: str
providers:
  description: Nova's providers for its PCI devices, by address.
  returned: with O(hypervisor)
  type: list
  elements: dict
  contains:
    address: {description: The device's PCI address., type: str}
    name: {description: The provider's name., type: str}
    uuid: {description: The provider's UUID., type: str}
    owner: {description: "The service that it belongs to, or V(unknown).", type: str, version_added: 0.3.0}
    resource_class: {description: The class of its inventory., type: str}
    total: {description: Its units., type: int, version_added: 0.3.0}
    reserved: {description: How many of them are reserved., type: int, version_added: 0.3.0}
    used: {description: How many of them are allocated., type: int, version_added: 0.3.0}
    traits: {description: Its traits., type: list, elements: str}
    state: {description: "V(open), V(closed) or V(allocated).", type: str}
    remade: {description: "Whether Nova has made it anew, so that no alias finds it.", type: bool}
    adopted: {description: Whether Nova manages it with C(one_time_use)., type: bool}
    scrubbed: {description: Whether acme.accel scrubs it between tenants. False for virtual functions., type: bool}
    consumers: {description: The UUIDs that have an allocation on it., type: list, elements: str}
other_providers:
  description: Other services' providers of devices, and Nova's of mediated devices, in the form of RV(providers).
  returned: with O(hypervisor)
  type: list
  elements: dict
  version_added: 0.3.0
node:
  description: The compute node's own C(uuid), C(traits), and C(totals) by class, or null.
  returned: with O(hypervisor)
  type: dict
  version_added: 0.3.0
findings:
  description: What has two owners or is counted twice, each with its C(kind), C(address), C(message) and C(remedy).
  returned: with O(hypervisor)
  type: list
  elements: dict
  version_added: 0.3.0
moves:
  description: By the UUID of each such consumer, that of its guest.
  returned: with O(hypervisor) and O(moves)
  type: dict
  version_added: 0.3.0
full_names:
  description: By its short name, each compute node's name that has a domain. Two of one short name are left out.
  returned: with O(full_names)
  type: dict
  version_added: 0.6.0
candidates:
  description: Each host that could satisfy the request, with its C(hypervisor), C(free) units and C(providers).
  returned: with O(request)
  type: list
  elements: dict
  version_added: 0.3.0
aggregate:
  description: The UUID of the owner's aggregate. It has members only in a cloud with more owners than Nova.
  returned: with O(request.owner)
  type: str
  version_added: 0.3.0
compute_nodes:
  description: Each hypervisor's C(name), and whether it C(reports_pci).
  returned: with none of O(hypervisor), O(request) and O(full_names)
  type: list
  elements: dict
  version_added: 0.3.0
alias_traits:
  description: The traits of the entries of C(accel_devices) that any host reports.
  returned: with none of O(hypervisor), O(request) and O(full_names)
  type: list
  elements: str
  version_added: 0.3.0
"""

from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud import findings, survey
from ..module_utils.cloud.api import with_fresh_looks
from ..module_utils.cloud.compute import connect_to_nova
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.cloud.owners import aggregate_of
from ..module_utils.cloud.placement import COMPUTE_NODE, Placement
from ..module_utils.cloud.tree import Tree, describe, full_names, read_tree, require_tree
from ..module_utils.declarations import owner_name, placement_names, resource_class
from ..module_utils.values import whole_number

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "hypervisor": {"type": "str", "required": False},
    "moves": {"type": "bool", "default": False},
    "full_names": {"type": "bool", "default": False},
    "request": {
        "type": "dict",
        "options": {
            "resource_class": {"type": "str", "required": True},
            "count": {"type": "int", "default": 1},
            "traits": {"type": "list", "elements": "str", "default": []},
            "owner": {"type": "str"},
        },
    },
}


def _offer(placement: Placement, request: Options, root: str | None) -> Result:
    owner = owner_name(request["owner"]) if request["owner"] else None
    traits, count = placement_names(request["traits"], "traits") or [], whole_number(request["count"], "count")
    found = survey.candidates(placement, owner, resource_class(request["resource_class"]), traits, count, root)
    return {"candidates": found, **({"aggregate": aggregate_of(owner)} if owner else {})}


def _moves(cloud: object, placement: Placement, tree: Tree) -> dict[str, str]:
    consumers = {consumer for child in tree.children for consumer in child.provider.consumers}
    if not consumers or COMPUTE_NODE not in tree.node.traits:
        return {}
    moves = connect_to_nova(cloud, placement.session).unconfirmed_moves()
    return {move: guest for move, guest in moves.items() if move in consumers}


def execute(options: Options, check_mode: bool) -> Result:
    placement, hypervisor, request = connect(resolve(options["cloud"])), options["hypervisor"], options["request"]
    result: Result = {"changed": False}
    if options["full_names"]:
        return result | {"full_names": full_names(placement)}
    tree = None
    if hypervisor is not None:
        read = require_tree if request else read_tree
        tree = with_fresh_looks(lambda: read(placement, hypervisor))
        described = describe(tree)
        result |= {**described, "findings": findings.in_tree(described)}
        if options["moves"]:
            result["moves"] = _moves(options["cloud"], placement, tree) if tree else {}
    if request:
        return result | _offer(placement, request, tree.root if tree else None)
    return result if hypervisor is not None else result | survey.compute_nodes(placement)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
