#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: nested_device
short_description: Bring a DPU or IPU to its mode and version, and wait until it is healthy
description:
  - Recognises an NVIDIA BlueField-2 or -3 or an Intel IPU by its own BMC, or a standard Redfish DPU by its server's.
  - Succeeds only when the card has booted and is healthy, in O(mode) and at O(version).
  - Only a BlueField reports a version. The others are installed when they do not answer O(ready), which they need.
  - A BlueField's image may hold NIC firmware that starts only at a power cycle, which this module does not do. It
    warns and returns RV(needs_power_cycle). M(acme.accel.server_cards) does the power cycle.
  - An update that is under way is joined, not started again.
  - The card needs power, so its server must be on. M(acme.accel.bmc_server) can hold that in firmware setup.
version_added: 0.1.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.change
  - acme.accel.install
  - acme.accel.install.image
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
  mode:
    description:
      - A BlueField's mode. Without it, the mode is left alone.
      - A change takes effect when the server is turned off and on, which this module does not do. So it fails
        after asking for one, unless O(wait=false).
    type: str
    choices: [dpu, nic]
  serial:
    description:
      - The card's serial number, in quotes, or the UUID of an IPU's service root. Any other card is refused.
      - It also picks one of several DPUs behind one BMC.
    type: raw
  fitted:
    description:
      - The serial numbers of the cards in the server, from M(acme.accel.bmc_info). Any other card is refused.
      - A write needs the card to be among them, or O(serial).
    type: list
    elements: raw
    default: []
  start:
    description: With V(false), begin no install and no change of mode, but see one that is under way to its end.
    type: bool
    default: true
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
  description: V(keep), V(mode), V(install), V(resume) for a staged image, or V(join) for an update under way.
  returned: success
  type: str
staged:
  description: The card is still downloading its image. Call again, with the same consent, to restart it into that.
  returned: success
  type: bool
mode:
  description: The mode that the card reported, or null.
  returned: success
  type: str
silent:
  description: The card's BMC could not be reached.
  returned: when that is the failure
  type: bool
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
nic_firmware:
  description: The version of a BlueField's NIC firmware, as read back after an install. Otherwise null.
  returned: success
  type: str
needs_power_cycle:
  description: The install did not change RV(nic_firmware), so new firmware may be waiting for a power cycle.
  returned: success
  type: bool
task:
  description: The path of the BMC's update task, or null.
  returned: success
  type: str
consent:
  description: The values of O(interrupt), O(erase) and O(reinstall) that would allow the change.
  returned: when consent is missing
  type: dict
"""

from ..module_utils._redfish.addresses import image_url
from ..module_utils._redfish.card import Card
from ..module_utils._redfish.card_plan import WantedCard
from ..module_utils._redfish.families.base import MODES
from ..module_utils._redfish.pairing import Pairing
from ..module_utils._redfish.probe import Probe
from ..module_utils.ansible_module import BMC_OPTIONS, IMAGE_OPTIONS, INSTALL_OPTIONS, Options, Result, run
from ..module_utils.consent import Consent
from ..module_utils.errors import about
from ..module_utils.values import optional_text

ARGUMENT_SPEC = {
    **BMC_OPTIONS,
    **INSTALL_OPTIONS,
    **IMAGE_OPTIONS,
    "name": {"type": "str", "required": True},
    "version": {"type": "raw"},
    "mode": {"type": "str", "choices": list(MODES)},
    "serial": {"type": "raw"},
    "fitted": {"type": "list", "elements": "raw", "default": []},
    "start": {"type": "bool", "default": True},
    "wait": {"type": "bool", "default": True},
    "task": {"type": "str"},
}


def execute(options: Options, check_mode: bool) -> Result:
    from ..module_utils._redfish.session import Session

    with about(options["name"]), Session(options) as session:
        wanted = WantedCard(
            image=image_url(options["image"]),
            version=optional_text(options["version"], "version"),
            probe=Probe.from_option(options["ready"]),
            pairing=Pairing(
                optional_text(options["serial"], "serial"),
                [optional_text(serial or None, "fitted") for serial in options["fitted"]],
            ),
            **{key: options[key] for key in ("mode", "held", "start", "task", "boot_timeout", "install_timeout")},
        )
        return Card(session, wanted, Consent.from_options(options, options["name"])).ensure(options["wait"], check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
