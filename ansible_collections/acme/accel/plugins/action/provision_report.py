# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.artifacts import as_stats
from ..plugin_utils.console import show
from ..plugin_utils.outcomes import Outcome, table


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, *, task_vars: dict[str, Any]) -> dict[str, Any]:
        super().run(tmp, task_vars)
        failed = set(task_vars["groups"].get("provision_failed", ()))
        outcomes = [
            Outcome(server, task_vars["hostvars"][server], server in failed, self._task.check_mode)
            for server in task_vars["ansible_play_hosts_all"]
        ]
        show(table(outcomes))
        return as_stats("provision", [outcome.artifact() for outcome in outcomes])
