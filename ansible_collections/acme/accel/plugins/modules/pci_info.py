#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: pci_info
short_description: List a host's accelerators
description:
  - Lists GPUs, FPGAs, DPUs, NVMe drives, NVSwitches and other accelerators, but not the console's VGA.
  - Run it as root. Without that, serial numbers are null and some blockers are not seen.
version_added: 0.1.0
author: acme.accel maintainers
requirements: [pyudev]
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  match:
    description:
      - Any of C(kind), C(vendor), C(vendor_id), C(device_id), C(address) and C(serial), each one value or a list.
        A device must satisfy them all. Put ids and addresses in quotes.
      - With C(address), C(device_id) or C(serial), any PCI function can match. One of no known kind is an
        V(accelerator).
    type: dict
  matches:
    description: Several of those, in place of O(match). RV(devices) then has what any of them finds.
    type: list
    elements: dict
    version_added: 0.3.0
  guests:
    description: Also ask libvirt which domains, running or stopped, are defined with each device.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: List the NVIDIA GPUs
  acme.accel.pci_info:
    match: {kind: gpu, vendor: nvidia}
  become: true
  register: gpus
"""

RETURN = r"""
devices:
  description: The matching devices, by address.
  returned: success
  type: list
  elements: dict
  contains:
    address: {description: The PCI address., type: str, sample: "0000:3b:00.0"}
    kind: {description: "V(gpu), V(fpga), V(dpu), V(nvme), V(switch) or V(accelerator).", type: str}
    vendor_id: {description: Four hex digits., type: str, sample: 10de}
    device_id: {description: Four hex digits., type: str, sample: "2330"}
    driver: {description: "The bound driver, or null.", type: str}
    iommu_group: {description: "The IOMMU group, or null.", type: int}
    numa_node: {description: "The NUMA node, or null.", type: int}
    serial: {description: "The PCIe Device Serial Number, or null.", type: str}
    sriov: {description: "V(pf), V(vf) or null.", type: str}
    parent: {description: "The address of a virtual function's device, or null.", type: str}
    parts:
      description: Its virtual functions or vGPUs, as M(acme.accel.virtual_functions) returns them.
      type: list
      elements: dict
    resource_class: {description: Its class in Placement., type: str, sample: PGPU}
    traits: {description: Its traits in Placement., type: list, elements: str}
    blockers: {description: Why it cannot be given to vfio-pci now., type: list, elements: str}
    guests: {description: The UUIDs of its domains., type: list, elements: str, returned: with O(guests)}
matched:
  description: For each of O(matches), the devices that it finds.
  returned: with O(matches)
  type: list
  elements: list
  version_added: 0.3.0
domains:
  description: The UUIDs of all of libvirt's domains.
  returned: with O(guests)
  type: list
  elements: str
  version_added: 0.3.0
system_uuid:
  description: The server's own UUID, from its firmware, or null.
  returned: success
  type: str
  version_added: 0.8.0
libvirt:
  description: Whether libvirt is installed.
  returned: success
  type: bool
"""

from ..module_utils._host.libvirt import guests as domains
from ..module_utils._host.libvirt import libvirt_daemon
from ..module_utils._host.pci.discovery import find_devices
from ..module_utils._host.pci.matching import Match
from ..module_utils._host.pci.sysfs import system_uuid
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.errors import AccelError, about

ARGUMENT_SPEC = {
    "match": {"type": "dict"},
    "matches": {"type": "list", "elements": "dict"},
    "guests": {"type": "bool", "default": False},
}


def execute(options: Options, check_mode: bool) -> Result:
    several = options["matches"] is not None
    if several and options["match"] is not None:
        raise AccelError("both `match` and `matches` are given", "Give one.")
    with about("match"):
        matches = [Match(each) for each in (options["matches"] if several else [options["match"]])]
    matched, libvirt = find_devices(*matches), libvirt_daemon.is_installed()
    devices = {device["address"]: device for found in matched for device in found}
    result = {"changed": False, "devices": [devices[address] for address in sorted(devices)], "libvirt": libvirt}
    result["system_uuid"] = system_uuid()
    if options["guests"]:
        guests = domains.list_guests() if libvirt else []
        result["domains"] = [guest.uuid for guest in guests]
        for device in devices.values():
            addresses = {device["address"], *(part["address"] for part in device["parts"])}
            device["guests"] = [guest.uuid for guest in guests if addresses & guest.addresses]
    return {**result, "matched": matched} if several else result


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
