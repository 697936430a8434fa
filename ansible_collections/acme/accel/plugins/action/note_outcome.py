# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.artifacts import as_stats


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, *, task_vars: dict[str, Any]) -> dict[str, Any]:
        super().run(tmp, task_vars)
        given = self._task.args
        artifact = {"server": task_vars["inventory_hostname"], "outcome": given["outcome"], **given["details"]}
        return as_stats(given["playbook"], [artifact])
