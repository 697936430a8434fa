#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: nested_device
short_description: Bring a card with its own BMC to a version, and wait until it is healthy
description:
  - Installs a bundle on an NVIDIA BlueField through the card's own BMC, unless it reports O(version) already.
  - Succeeds only when the card has booted, reports that version and is healthy.
  - An update that is under way is joined, not started again.
  - The card needs power, so its server must be on. M(acme.accel.bmc_server) can hold that in firmware setup.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.install
  - acme.accel.attributes.writes
options:
  name:
    description: The card's name, as O(erase) and O(reinstall) give it.
    type: str
    required: true
  version:
    description:
      - The version that the card reports once O(image) is on it, in quotes.
      - Without it, any version is accepted.
    type: raw
  serial:
    description: The card's serial number, in quotes. Nothing is written to a card with another.
    type: raw
  fitted:
    description:
      - The serial numbers of the cards in the server, from M(acme.accel.bmc_info).
      - Nothing is written to a card that is not among them. An install needs this or O(serial).
    type: list
    elements: str
    default: []
  wait:
    description: With V(false), return once an install has started, so that several cards can install side by side.
    type: bool
    default: true
  task:
    description: The RV(task) of an earlier call that did not wait. If that task fails, so does this call.
    type: str
"""

EXAMPLES = r"""
- name: Update a DPU under a server that may be interrupted
  acme.accel.nested_device:
    address: gpu01-dpu0.example.org
    username: root
    password: "{{ vault_dpu }}"
    server: gpu01
    name: dpu0
    serial: MT2400000001
    image: http://images.example.org/bf-bundle-2.9.0.bfb
    version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
    interrupt: [gpu01]
  delegate_to: localhost
"""

RETURN = r"""
step:
  description: V(keep), V(join) for an update that was under way, or V(install).
  returned: success
  type: str
ready:
  description: Whether the card was seen booted, healthy and at its version.
  returned: success
  type: bool
serial:
  description: The card's serial number.
  returned: success
  type: str
version:
  description: The version that the card reported last.
  returned: success
  type: str
task:
  description: The path of the BMC's update task, or null.
  returned: success
  type: str
consent:
  description: The values of O(interrupt), O(erase) and O(reinstall) that would allow the change.
  returned: when consent is missing
  type: dict
"""

from ..module_utils.ansible_module import BMC_OPTIONS, INSTALL_OPTIONS, Options, Result, run
from ..module_utils.bmc.addresses import Probe, image_url
from ..module_utils.bmc.card import Card, WantedCard
from ..module_utils.consent import Consent
from ..module_utils.errors import about
from ..module_utils.values import optional_text

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **INSTALL_OPTIONS,
    "name": {"type": "str", "required": True},
    "version": {"type": "raw"},
    "serial": {"type": "raw"},
    "fitted": {"type": "list", "elements": "str", "default": []},
    "wait": {"type": "bool", "default": True},
    "task": {"type": "str"},
}


def execute(options: Options, check_mode: bool) -> Result:
    from ..module_utils.bmc.session import Session

    with about(options["name"]), Session(options) as session:
        wanted = WantedCard(
            image=image_url(options["image"]),
            version=optional_text(options["version"], "version"),
            probe=Probe.from_option(options["ready"]),
            serial=optional_text(options["serial"], "serial"),
            **{key: options[key] for key in ("fitted", "held", "task", "boot_timeout", "install_timeout")},
        )
        return Card(session, wanted, Consent.from_options(options, options["name"])).ensure(options["wait"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
