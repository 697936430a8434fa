#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_server
short_description: Power a server, hold it in firmware setup, or boot and install its OS
description:
  - Takes a server to a stage through its Redfish BMC, and reads back that it got there.
  - A server that is off or in firmware setup is restarted freely. Any other needs O(interrupt).
  - Silence alone never leads to an install. The server is booted from its disk first, and is installed only if it
    still does not answer O(ready) and O(erase) names it.
  - If the BMC says that an OS runs while O(ready) is silent, or that none runs while O(ready) answers, the task fails.
  - No OS or installer is started until each of O(cards) is up. Starting a server can restart them, so afterwards
    each must be healthy, in its mode and at its version. M(acme.accel.server_cards) is what changes them.
  - After an install or a failure, the image is ejected and no boot override is left.
version_added: 0.1.0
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
    description: The stage to reach.
    type: str
    default: running
    choices:
      powered: On, so that its cards have power. A server that is off goes to firmware setup; any other is left alone.
      setup: In firmware setup, with no OS running.
      running: Its OS answers O(ready), which this state needs.
      stopped: Off. A running OS gets up to five minutes to shut down first.
"""

EXAMPLES = r"""
- name: Give the cards power, without starting the OS
  acme.accel.bmc_server:
    address: gpu01-bmc.example.org
    username: root
    password: "{{ vault_bmc }}"
    server: gpu01
    state: powered
  delegate_to: localhost

- name: Boot it, and install it if nothing on its disk answers
  acme.accel.bmc_server:
    address: gpu01-bmc.example.org
    username: root
    password: "{{ vault_bmc }}"
    server: gpu01
    image: https://images.example.org/compute.iso
    ready: {host: gpu01.example.org}
    erase: ["gpu01:os"]
  delegate_to: localhost
"""

RETURN = r"""
stage:
  description: V(off), V(self-test), V(setup), V(os), or V(unknown) for a server that is on and may run an OS.
  returned: success
  type: str
step:
  description: What it took, in words; V(keep) if nothing.
  returned: with O(state=running)
  type: str
answers:
  description: Whether the OS that is to stay answers. It can be false only in check mode.
  returned: with O(state=running)
  type: bool
installed:
  description: Whether this call saw an install to its end, with proof that the installer ran.
  returned: success
  type: bool
cards:
  description: Each of O(cards) as it was checked, in the form that M(acme.accel.server_cards) returns.
  returned: with O(state=running), after a change
  type: list
  elements: dict
  version_added: 0.7.0
elapsed:
  description: The seconds that it took.
  returned: always
  type: int
  version_added: 0.6.0
consent:
  description: The values of O(interrupt) and O(erase) that would allow the change.
  returned: when consent is missing
  type: dict
"""

from ..module_utils._redfish.server import Server
from ..module_utils._redfish.server_cards import check_after_start
from ..module_utils.ansible_module import Options, Result, run, timed
from ..module_utils.server_options import SERVER_OPTIONS, opened

_STATES = {"powered": Server.powered, "setup": Server.setup, "running": Server.running, "stopped": Server.stopped}

ARGUMENT_SPEC = {**SERVER_OPTIONS, "state": {"type": "str", "default": "running", "choices": list(_STATES)}}


@timed
def execute(options: Options, check_mode: bool) -> Result:
    with opened(options, check_mode) as task:
        result = task.server(task.wanted.held, check_mode).reach(_STATES[options["state"]])
        has_started = options["state"] == "running" and result["changed"] and not check_mode
        return check_after_start(task, result) if has_started else result


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
