# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

from typing import Any

from ..module_utils.errors import AccelError
from ..modules import server_cards
from ..plugin_utils.checks.twins import refuse_twin_cards
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = server_cards
    libraries = BMC_LIBRARIES

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        try:
            if not result.get("failed"):
                refuse_twin_cards(self._task, self._task.args["server"], result.get("cards", ()))
        except AccelError as error:
            return {**result, "failed": True, "msg": str(error)}
        return result
