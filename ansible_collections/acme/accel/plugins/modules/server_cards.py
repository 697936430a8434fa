#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_cards
short_description: Bring all of a server's cards to their modes and versions, side by side
description:
  - Does for each card what M(acme.accel.nested_device) does for one, with one login to each BMC.
  - A server that is off is started into firmware setup, which gives its cards power.
  - No card is written to until every card has been paired with the server, and its change is allowed.
  - If a card must change, the server is held in setup. It is left there for M(acme.accel.bmc_server) to boot.
  - It never installs the server. With O(ready) it notices a BMC that is another server's. With O(image) and
    O(reinstall) it proves that the BMC takes the image before it stops an OS.
  - The connection options are those of the server's BMC.
version_added: 0.6.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.bmc.server
  - acme.accel.change
  - acme.accel.install
  - acme.accel.install.image
  - acme.accel.install.cap
  - acme.accel.install.cards
  - acme.accel.attributes.writes
options:
  state:
    description: What to do.
    type: str
    default: ready
    choices:
      ready: Make each card healthy, in its mode and at its version.
      checked: Begin nothing and leave the server alone, but fail unless each card comes up so.
"""

EXAMPLES = r"""
- name: Update both DPUs of a server that may be interrupted
  acme.accel.server_cards:
    address: gpu01-bmc.example.org
    username: root
    password: "{{ vault_bmc }}"
    server: gpu01
    card_bmc: {username: root, password: "{{ vault_dpu }}"}
    cards:
      - name: dpu0
        bmc: {address: gpu01-dpu0.example.org}
        image: http://images.example.org/bf-bundle-2.9.0.bfb
        version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
      - name: dpu1
        bmc: {address: gpu01-dpu1.example.org}
        mode: nic
    interrupt: [gpu01]
  delegate_to: localhost
"""

RETURN = r"""
cards:
  description: Each card, in order. What was not read is null.
  returned: once the options are found sound
  type: list
  elements: dict
  contains:
    name: {description: Its name., type: str}
    serial: {description: Its serial number., type: str}
    version: {description: The version that it reported last., type: str}
    nic_firmware: {description: "A BlueField's NIC firmware, as read back after an install.", type: str}
    mode: {description: The mode that it reported., type: str}
    step: {description: "What it needed: V(keep), V(mode), V(install), V(resume) or V(join); or V(failed).", type: str}
    ready: {description: "Whether it was seen booted, healthy and at its version.", type: bool}
    elapsed: {description: The seconds that its install took., type: int}
held:
  description: The server is in firmware setup. Pass it on to M(acme.accel.bmc_server).
  returned: once the options are found sound
  type: bool
devices:
  description: The accelerators that the server's BMC lists, as M(acme.accel.bmc_info) returns them.
  returned: with O(state=ready)
  type: list
  elements: dict
elapsed:
  description: The seconds that it took.
  returned: always
  type: int
"""

from ..module_utils._redfish.server_cards import ServerCards
from ..module_utils.ansible_module import Options, Result, run, timed
from ..module_utils.errors import AccelError
from ..module_utils.server_options import SERVER_OPTIONS, opened

_STATES = {"ready": ServerCards.bring_up, "checked": ServerCards.check}

ARGUMENT_SPEC = {**SERVER_OPTIONS, "state": {"type": "str", "default": "ready", "choices": list(_STATES)}}


@timed
def execute(options: Options, check_mode: bool) -> Result:
    with opened(options, check_mode) as task:
        work = ServerCards(task, check_mode)
        try:
            _STATES[options["state"]](work)
        except AccelError as error:
            done = work.result()
            error.details = {**done, **error.details, "changed": done["changed"] or error.details.get("changed", False)}
            raise
        return work.result()


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
