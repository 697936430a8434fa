# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

import gc
import importlib
import logging
import os
from contextlib import chdir, suppress

from ..module_utils.stopping import unwinding_on_signal
from ..plugin_utils.checks.fleet import OWNERS
from ..plugin_utils.checks.server import ServerCheck
from ..plugin_utils.checks.twins import refuse_twins
from .check_inventory import ActionModule as CheckInventory

# Before Ansible forks, so that it is paid for once in a run.
with suppress(ModuleNotFoundError):
    importlib.import_module("..plugin_utils.bmc_libraries", __package__)
gc.freeze()


class ActionModule(CheckInventory):
    def problems_among_others(self, check: ServerCheck) -> list[str]:
        of_everyone = bool(self._task.args.get("everyone"))
        is_ours = bool(self._task.args.get("held")) or not any(map(check.variables.peek, OWNERS))
        if of_everyone:
            check.job.require_whole_view()
        check.check_consent()
        if not (is_ours or of_everyone):
            return []
        problems = check.clashes()
        if check.places and not problems:
            self._reach_as_the_modules_do()
            with chdir(self._loader.get_basedir()), unwinding_on_signal():
                refuse_twins(check, is_ours, of_everyone)
        return problems

    def _reach_as_the_modules_do(self) -> None:
        """This worker ends with its task, so nothing needs to be put back."""
        environment: dict[str, object] = {}
        self._compute_environment_string(environment)
        os.environ.update({name: str(value) for name, value in environment.items()})
        # What the libraries log would land in Ansible's own log, unmasked.
        logging.disable()
