# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils.errors import AccelError
from ..plugin_utils.checks.server import ServerCheck

# Every playbook begins here, before it forks. A worker would compile all the filters for each task that uses one.
for _filter in Path(__file__).parent.with_name("filter").glob("*.py"):
    importlib.import_module(f"..filter.{_filter.stem}", __package__)


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, *, task_vars: dict[str, Any]) -> dict[str, Any]:
        super().run(tmp, task_vars)
        check = ServerCheck(self._task, self._templar, task_vars)
        try:
            problems = check.own_problems() or self.problems_among_others(check)
        except AccelError as error:
            problems = [str(error)]
        for warning in check.warnings:
            self._display.warning(warning)
        if problems:
            return {"failed": True, "msg": f"{check.server}: " + "\n".join(problems)}
        return {"changed": False, "fingerprint": check.fingerprint}

    def problems_among_others(self, check: ServerCheck) -> list[str]:
        # A workflow gives its answers to every job, also to an audit, which has no use for them.
        if check.variables.peek("__inventory_only_reads"):
            return []
        check.check_consent()
        return check.clashes() if check.named else []
