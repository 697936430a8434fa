# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.inventory import VARIABLES, find_problems

# Every playbook begins here, before it forks. A worker would compile all the filters for each task that uses one.
for _filter in Path(__file__).parent.with_name("filter").glob("*.py"):
    importlib.import_module(f"..filter.{_filter.stem}", __package__)


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, *, task_vars: dict[str, Any]) -> dict[str, Any]:
        super().run(tmp, task_vars)
        # Of an operator's own variable only the name matters.
        ours = {name: task_vars[name] if name in VARIABLES else None for name in task_vars if name.startswith("accel_")}
        problems = find_problems(self._templar.template(ours))
        if problems:
            return {"failed": True, "msg": f"{task_vars['inventory_hostname']}: " + "\n".join(problems)}
        return {"changed": False}
