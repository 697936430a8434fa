#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cyborg_info
short_description: Read which devices cyborg-agent is told to offer
description:
  - Finds the agent's process, in a container too, and reads the files that it was started with.
  - If it is not running, it is looked for on C(PATH), and its files in C(/etc/cyborg).
  - Only its drivers and its PCI whitelist are returned, so no password is.
version_added: 0.4.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.attributes.reads
options:
  config_dir:
    description: A directory of drop-ins that it reads.
    type: path
    default: /etc/cyborg/cyborg.conf.d
  files:
    description: Read only the settings, from those of these files that exist.
    type: list
    elements: path
"""

EXAMPLES = r"""
- name: See which drivers the agent has
  acme.accel.cyborg_info:
    config_dir: /etc/cyborg/cyborg.conf.d
  become: true
  register: agent
"""

RETURN = r"""
settings:
  description: Each C(enabled_drivers) and C(passthrough_whitelist) line, as M(acme.accel.nova_info) gives Nova's.
  returned: success
  type: list
  elements: dict
installed:
  description: Whether the agent was found.
  returned: unless O(files) is given
  type: bool
has_config_dir:
  description: Whether O(config_dir) exists on the host.
  returned: unless O(files) is given
  type: bool
"""

from pathlib import Path

from ..module_utils.ansible_module import Options, Result, run
from ..module_utils.nova import installation, settings

ARGUMENT_SPEC = {
    "config_dir": {"type": "path", "default": "/etc/cyborg/cyborg.conf.d"},
    "files": {"type": "list", "elements": "path"},
}


def _agents(found: list[Result]) -> list[Result]:
    return [each for each in found if each["option"] in ("enabled_drivers", "device_spec")]


def execute(options: Options, check_mode: bool) -> Result:
    if options["files"] is not None:
        return {"changed": False, "settings": _agents(settings.read_files(options["files"]))}
    agent = installation.find("cyborg-agent")
    return {
        "changed": False,
        "installed": agent.prefix is not None,
        "settings": _agents(agent.read_settings(options["config_dir"])),
        "has_config_dir": Path(options["config_dir"]).is_dir(),
    }


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
