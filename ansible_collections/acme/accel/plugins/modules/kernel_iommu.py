#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_iommu
short_description: Make a host boot with its IOMMU on
description:
  - Sets the kernel's arguments by a GRUB drop-in, or by C(grubby), and keeps all that are not against the IOMMU.
  - It does not reboot. If that is needed and not allowed, it fails once the arguments are set.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.writes
options:
  server:
    description: The server's name, as O(interrupt) gives it.
    type: str
    required: true
  interrupt:
    description: The servers that may be rebooted. Globs are allowed.
    type: list
    elements: str
    default: []
  installed:
    description: This run has installed the server, so it may be rebooted without consent.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Turn the IOMMU on at the next boot
  acme.accel.kernel_iommu:
    server: gpu01
    interrupt: [gpu01]
  become: true
  register: iommu
"""

RETURN = r"""
reboot_required:
  description: Whether the IOMMU is off until a reboot.
  returned: success
  type: bool
"""

from ..module_utils._host.boot.iommu import ensure
from ..module_utils.ansible_module import CHANGE_OPTIONS, Options, Result, run
from ..module_utils.consent import Consent

ARGUMENT_SPEC = {
    **{name: CHANGE_OPTIONS[name] for name in ("server", "interrupt")},
    "installed": {"type": "bool", "default": False},
}


def execute(options: Options, check_mode: bool) -> Result:
    return ensure(Consent.from_options(options, "os"), options["installed"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
