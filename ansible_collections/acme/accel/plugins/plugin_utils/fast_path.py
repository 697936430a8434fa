"""Runs a module's own code in the controller's worker, where starting the module would cost twenty times as much."""

from __future__ import annotations

import gc
import importlib
import json
import logging
import sys
from contextlib import chdir
from multiprocessing import parent_process
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.json import Direction, get_module_encoder
from ansible.plugins.action.normal import ActionModule as OrdinaryModule

from ..module_utils import progress
from ..module_utils.ansible_module import Options, Result, outcome
from ..module_utils.masking import masked, secrets_in
from ..module_utils.stopping import end_with, unwinding_on_signal
from .console import show

BMC_LIBRARIES = (".bmc_libraries",)
CLOUD_LIBRARIES = ("..module_utils.cloud.preload", "keystoneauth1.adapter", "openstack.config")


class FastPath(OrdinaryModule):  # type: ignore[misc]
    module: ModuleType
    libraries: ClassVar[tuple[str, ...]]
    _has_libraries: ClassVar[bool]

    def __init_subclass__(cls) -> None:
        # Ansible loads an action before it forks, so what is imported here is paid for once in a run.
        try:
            for name in cls.libraries:
                importlib.import_module(name, __package__)
        except ModuleNotFoundError:
            cls._has_libraries = False
        else:
            cls._has_libraries = True
        # The garbage collector writes to each object that it visits, which would give each worker a copy of all.
        gc.freeze()

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        # Also where the module runs by itself: a worker that ends takes its module with it.
        controller = parent_process()
        if controller and controller.pid:
            end_with(controller.pid)
        if self._has_libraries and self._would_run_in_this_python(task_vars or {}):
            encoder = get_module_encoder("legacy", Direction.CONTROLLER_TO_MODULE)
            given = json.loads(json.dumps(self._task.args, cls=encoder))
            # Where a local module starts, which decides what a relative path means.
            with chdir(self._loader.get_basedir()):
                checked = ArgumentSpecValidator(self.module.ARGUMENT_SPEC).validate(given)
                # The module itself words a refusal of its options.
                if not checked.error_messages:
                    return self._run_here(checked.validated_parameters)
        return dict(super().run(tmp, task_vars))

    def _would_run_in_this_python(self, task_vars: dict[str, Any]) -> bool:
        task, connection = self._task, self._connection
        if connection.transport != "local" or connection.become or task.async_val or any(task.environment or ()):
            return False
        variables = task_vars["ansible_delegated_vars"][task.delegate_to] if task.delegate_to else task_vars
        python = self._templar.template(constants.config.get_config_value("INTERPRETER_PYTHON", variables=variables))
        return not python or python.startswith("auto") or Path(python).parent == Path(sys.executable).parent

    def _run_here(self, options: Options) -> Result:
        secrets = secrets_in(options)

        def say(subject: str, stage: str) -> None:
            if not self._task.no_log:
                show([masked(f"{options.get('server')}: {subject}: {stage}", secrets)])

        # What the libraries log would land in Ansible's own log, unmasked.
        logging.disable()
        try:
            with unwinding_on_signal(), progress.listening(say):
                result = outcome(self.module.execute, options, bool(self._task.check_mode), bool(self._task.diff))
        except Exception as error:
            result = {"failed": True, "msg": masked(f"{self._task.action} failed unexpectedly: {error!r}", secrets)}
        finally:
            logging.disable(logging.NOTSET)
        for warning in result.pop("warnings", []):
            self._display.warning(warning)
        return result
