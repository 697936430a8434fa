"""A callback for the imitated host: Ansible's own file modules run in the task's worker, not in a Python each."""

import importlib
import io
from contextlib import redirect_stdout, suppress

from ansible.module_utils.testing import patch_module_args
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase

MODULES = {
    name: importlib.import_module(f"ansible.modules.{name}")
    for name in ("blockinfile", "copy", "file", "slurp", "stat")
}


def execute_here(action, module_name=None, module_args=None, task_vars=None, ignore_unknown_opts=False, **_):
    name = (module_name or action._task.action).split(".")[-1]
    arguments, output = dict(action._task.args if module_args is None else module_args), io.StringIO()
    action._update_module_args(name, arguments, task_vars, ignore_unknown_opts)
    with patch_module_args(arguments), redirect_stdout(output), suppress(SystemExit):
        MODULES[name].main()
    return action._parse_returned_data({"stdout": output.getvalue()}, "legacy")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "file_modules"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook):
        ActionBase._execute_module = execute_here
