# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: ssh_probe
short_description: The probe that reaches this host as Ansible's own SSH connection does
description:
  - It follows the settings of the P(ansible.builtin.ssh#connection) connection, wherever they are set, and so any jump
    host and OpenSSH's own configuration.
  - For a host with another kind of connection, it has only the address and the port.
version_added: 0.7.0
author: acme.accel maintainers
"""

EXAMPLES = r"""
ready: "{{ lookup('acme.accel.ssh_probe') }}"
"""

RETURN = r"""
_raw:
  description: A value for O(acme.accel.bmc_server#module:ready).
  type: list
  elements: dict
"""

import shlex
import shutil
from typing import Any

from ansible.constants import config
from ansible.plugins.loader import connection_loader
from ansible.plugins.lookup import LookupBase

_SHARED = [f"ansible_ssh_{name}" for name in ("executable", "args", "common_args", "extra_args")]


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[dict[str, Any]]:
        plugin = connection_loader.get("ansible.builtin.ssh", class_only=True)._load_name
        # In a delegated task, Ansible fills the gaps among these with the delegate's values.
        own = variables["hostvars"][variables["inventory_hostname"]]

        # These may also be a play's or a role's.
        shared = {name: self._templar.template(variables[name]) for name in _SHARED if name in variables}

        def setting(name: str, among: Any) -> Any:
            return config.get_config_value(name, plugin_type="connection", plugin_name=plugin, variables=among)

        port, user, program = setting("port", own), setting("remote_user", own), setting("ssh_executable", shared)
        probe = {"host": setting("host", own), "port": port or 22}
        connection = config.get_config_value("DEFAULT_TRANSPORT") if "ansible_connection" not in own else None
        if (connection or own["ansible_connection"]).rpartition(".")[2] != "ssh" or not shutil.which(program):
            return [probe]
        # In Ansible's order, because OpenSSH takes the first value of each option.
        first, common, extra = (
            setting(name, shared) or "" for name in ("ssh_args", "ssh_common_args", "ssh_extra_args")
        )
        named = [f"-o{key}={value}" for key, value in (("Port", port), ("User", user)) if value]
        return [{**probe, "ssh": [program, *shlex.split(first), *named, *shlex.split(common), *shlex.split(extra)]}]
