#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: bmc_firmware
short_description: Bring a component's firmware to a version, through its BMC
description:
  - Has the BMC fetch O(image), or uploads O(src) to it, unless the component reports O(version) already.
  - Succeeds only when it reads that version back. Firmware that starts at the server's next restart fails until then.
  - The same update, if it is under way, is joined. Somebody else's is waited for.
  - The BMC is restarted if its own firmware needs that.
  - Any other component needs O(interrupt) while a system behind the BMC may be running.
version_added: 0.1.0
author: acme.accel maintainers
requirements: [requests-toolbelt]
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.bmc.server
  - acme.accel.change
  - acme.accel.attributes.writes
options:
  component:
    description:
      - Its id or name in the BMC's firmware inventory. A wrong one fails with the list.
      - An id that holds a version, as an iDRAC's does, names the same component at any version.
    type: str
    required: true
  version:
    description: The version that it reports once updated, in quotes.
    type: raw
    required: true
  image:
    description: The URL of the update, which the BMC fetches. Give this or O(src).
    type: str
  src:
    description: The update, as a file where the module runs. It is streamed, so its size does not matter.
    type: path
  send_target:
    description:
      - Name the component in the request, in the way that this make of BMC wants, if it wants that.
      - Turn this off for a BMC that refuses it, or for a component that is updated only with another's package.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Update the BMC of a BlueField
  acme.accel.bmc_firmware:
    address: gpu01-dpu0.example.org
    username: root
    password: "{{ vault_dpu }}"
    server: gpu01
    component: BMC_Firmware
    version: BF-24.10-17
    src: /srv/firmware/bf3-bmc-24.10-17.fwpkg
  delegate_to: localhost
"""

RETURN = r"""
version:
  description: The version that the component reported last.
  returned: success
  type: str
pending:
  description: Whether the BMC has the update, which may start at the server's next restart or power cycle.
  returned: when the update has not started
  type: bool
consent:
  description: The value of O(interrupt) that would allow the change.
  returned: when consent is missing
  type: dict
"""

from pathlib import Path

from ..module_utils._redfish.addresses import image_url
from ..module_utils._redfish.firmware import Firmware, WantedFirmware
from ..module_utils.ansible_module import CHANGE_OPTIONS, SERVER_BMC_OPTIONS, Options, Result, run
from ..module_utils.consent import Consent
from ..module_utils.errors import AccelError, about
from ..module_utils.values import text

ARGUMENT_SPEC = {
    **SERVER_BMC_OPTIONS,
    **CHANGE_OPTIONS,
    "component": {"type": "str", "required": True},
    "version": {"type": "raw", "required": True},
    "image": {"type": "str"},
    "src": {"type": "path"},
    "send_target": {"type": "bool", "default": True},
}


def execute(options: Options, check_mode: bool) -> Result:
    from ..module_utils._redfish.session import Session

    with about(options["component"]), Session(options) as session:
        if bool(options["image"]) == bool(options["src"]):
            raise AccelError("it needs one source", "Give either `image` or `src`.")
        wanted = WantedFirmware(
            version=text(options["version"], "version"),
            source=image_url(options["image"] or None) or Path(options["src"]),
            serial=options["serial"],
            **{key: options[key] for key in ("component", "send_target", "held", "boot_timeout", "install_timeout")},
        )
        return Firmware(session, wanted, Consent.from_options(options, options["component"])).ensure(check_mode)


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
