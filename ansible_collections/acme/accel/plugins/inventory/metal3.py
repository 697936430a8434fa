# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: metal3
short_description: Metal3's BareMetalHosts, each with its cards
description:
  - Reads a file whose name ends in C(metal3.yml) or C(metal3.yaml).
  - Each BareMetalHost becomes a host in C(accel_servers), with C(accel_metal3_namespace), C(accel_bmc), C(accel_nested)
    and the facts in C(metal3). Its cards are those in its annotation C(acme.accel/cards). No Secret is read.
  - It finds the cluster as M(acme.accel.metal3_gate) does, and reads the same environment variables.
version_added: 0.5.0
author: acme.accel maintainers
requirements: [kubernetes]
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: This plugin.
    type: str
    required: true
    choices: [acme.accel.metal3]
  kubeconfig:
    description: A kubeconfig file. Each host gets it, and O(context), in C(accel_metal3_cluster).
    type: path
  context:
    description: A context in the kubeconfig.
    type: str
  namespace:
    description: Without it, all are listed, and a name that two of them have is an error.
    type: str
    env:
      - name: ACCEL_METAL3_NAMESPACE
  label_selector:
    description: As C(kubectl --selector) takes it.
    type: str
    default: ""
  gated_only:
    description: List only the hosts that wait for the hook.
    type: bool
    default: false
  serials:
    description:
      - Give each inspected host its serial number as C(accel_bmc.serial), which its BMC must then report.
    type: bool
    default: true
    version_added: 0.7.0
  page_size:
    description: How many to ask for at a time.
    type: int
    default: 500
"""

EXAMPLES = r"""
plugin: acme.accel.metal3
namespace: metal3
compose:
  ansible_host: metal3.addresses | first
keyed_groups:
  - key: metal3.labels['acme.accel/gpu-model']
    prefix: gpu
"""

from collections.abc import Iterator

from ..module_utils.gate.metal3_host import Host
from ..plugin_utils.sources import metal3
from ..plugin_utils.sources.base import Source, Variables


class InventoryModule(Source):
    NAME, SUFFIX = "acme.accel.metal3", "metal3"

    def servers(self) -> Iterator[tuple[str, Variables]]:
        option = self.get_option
        cluster = {key: option(key) for key in ("kubeconfig", "context") if option(key)}
        query = {"labelSelector": option("label_selector"), "limit": option("page_size")}
        hosts = map(Host, metal3.connect(cluster).hosts(option("namespace"), **query))
        wanted = (host for host in hosts if host.is_gated or not option("gated_only"))
        for name, variables in metal3.servers(wanted, option("serials")):
            yield name, {**variables, "accel_metal3_cluster": cluster} if cluster else variables
