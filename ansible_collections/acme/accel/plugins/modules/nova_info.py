#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: nova_info
short_description: Read Nova's version, and its PCI and quota settings, on a host
description:
  - Finds the service's process, in a container too, and reads the files that it was started with.
  - If it is not running, it is looked for on C(PATH), and its files in C(/etc/nova).
  - Only the settings that the collection acts on are returned, and no password.
version_added: 0.3.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  program:
    description: The service.
    type: str
    default: nova-compute
  config_dir:
    description: A directory of drop-ins that it reads.
    type: path
    default: /etc/nova/nova.conf.d
  files:
    description: Read only the settings, from those of these files that exist.
    type: list
    elements: path
"""

EXAMPLES = r"""
- name: See which devices nova-compute is told to offer
  acme.accel.nova_info:
    program: nova-compute
  become: true
  register: nova
"""

RETURN = r"""
settings:
  description: Each line that bears on PCI devices or on quotas, in the order in which Nova reads them.
  returned: success
  type: list
  elements: dict
  contains:
    file: {description: Its file., type: str}
    line: {description: Its number., type: int}
    option:
      description: V(device_spec), V(alias), V(pci_in_placement), V(provider_config_location), or C(SECTION.KEY).
      type: str
    key: {description: "The option as it is written, which may be an older name.", type: str}
    value: {description: Its value., type: str}
    in_block: {description: Whether it is in a block that acme.accel wrote., type: bool}
    templated: {description: Whether its file has Jinja statements., type: bool}
version:
  description: Nova's version, or null if it was not found.
  returned: unless O(files) is given
  type: str
has_config_dir:
  description: Whether O(config_dir) exists on the host.
  returned: unless O(files) is given
  type: bool
provider_configs:
  description: The C(file) and C(text) of each provider configuration.
  returned: unless O(files) is given
  type: list
  elements: dict
provider_config_dir:
  description: Their directory's C(path), whether it C(exists), and whether it C(is_hosts) and not a container's.
  returned: unless O(files) is given
  type: dict
  version_added: 0.8.0
functions:
  description: The C(address), C(vendor_id), C(product_id) and C(parent) of each PCI function that is not a bridge.
  returned: unless O(files) is given
  type: list
  elements: dict
"""

from pathlib import Path

from ..module_utils._host.pci.sysfs import all_functions
from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.nova import installation, settings

ARGUMENT_SPEC = {
    "program": {"type": "str", "default": "nova-compute"},
    "config_dir": {"type": "path", "default": "/etc/nova/nova.conf.d"},
    "files": {"type": "list", "elements": "path"},
}


def execute(options: Options, check_mode: bool) -> Result:
    if options["files"] is not None:
        return {"changed": False, "settings": settings.read_files(options["files"])}
    nova = installation.find(options["program"])
    found = nova.read_settings(options["config_dir"])
    return {
        "changed": False,
        "version": nova.version,
        "settings": found,
        "has_config_dir": Path(options["config_dir"]).is_dir(),
        **nova.provider_configs(found),
        "functions": [
            {"address": each.address, "vendor_id": each.vendor_id, "product_id": each.device_id, "parent": each.parent}
            for each in all_functions()
            if not each.is_bridge
        ],
    }


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
