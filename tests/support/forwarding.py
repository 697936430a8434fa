"""The collection's own playbooks, on the imitated host.

They run from a copy in which each of our modules is an action that has this process run its code, and in which every
file on a host is under that host's directory. tests/guest runs the untouched ones on a real host.
"""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Client, Listener

import yaml

from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError, about
from lab.playbooks import PROJECT
from tests.support.programs import ACTION_GROUPS
from tests.support.services import call

ACTION = """
import json
from multiprocessing.connection import Client

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        task = self._task
        request = [task_vars["inventory_hostname"], task.action.split(".")[-1], task.check_mode, task.args]
        with Client(str(task_vars["lab_socket"]), "AF_UNIX") as connection:
            connection.send(json.dumps(request))
            result = json.loads(connection.recv())
        if not task.diff:
            result.pop("diff", None)
        return result
"""
FORWARDED = ("command", "package", "setup", "shell", "systemd_service", "wait_for")
UNDER_ROOT = {"copy": "dest", "file": "path", "slurp": "src", "stat": "path", "template": "dest"}
HARMLESS = (
    "blockinfile",
    "debug",
    "fail",
    "import_role",
    "import_tasks",
    "include_role",
    "include_tasks",
    "meta",
    "set_fact",
    "wait_for_connection",
)


def _relocate(tasks, on_controller=False):
    for task in tasks:
        is_delegated = on_controller or "delegate_to" in task
        _relocate(task.get("block", []), is_delegated)
        for key in [key for key in task if key.startswith("ansible.builtin.")]:
            name = key.split(".")[-1]
            if name in FORWARDED:
                arguments = task.pop(key)
                task[f"acme.accel.{name}"] = arguments if isinstance(arguments, dict) else {"cmd": arguments}
            elif name in UNDER_ROOT and not is_delegated:
                task[key].pop("owner", None)
                task[key][UNDER_ROOT[name]] = "{{ lab_root }}" + task[key][UNDER_ROOT[name]]
            else:
                assert name in (*HARMLESS, *UNDER_ROOT), f"{key} could change this machine"


def copy_collection(directory):
    collection = directory / "ansible_collections/acme/accel"
    # These two reboot hosts, and are not run here.
    left_out = shutil.ignore_patterns("provision", "passthrough")
    shutil.copytree(PROJECT / "ansible_collections/acme/accel", collection, ignore=left_out)
    for path in collection.glob("roles/*/tasks/*.yml"):
        tasks = yaml.safe_load(path.read_text())
        _relocate(tasks)
        path.write_text(yaml.safe_dump(tasks, sort_keys=False))
    (directory / "callbacks").mkdir()
    shutil.copy(PROJECT / "tests/support/file_modules.py", directory / "callbacks")
    for name in (*FORWARDED, *(name for group in ACTION_GROUPS.values() for name in group)):
        (collection / f"plugins/action/{name}.py").write_text(ACTION)
    return directory


def run_module(name, check_mode, options):
    try:
        with about(options.get("server") or options.get("hypervisor")):
            return call(name, check_mode, **options)
    except AccelError as error:
        return {"failed": True, "msg": str(error), **error.details}


def answering(answer, play):
    """Runs `play(socket)`, and `answer(host, module, check_mode, options)` for each of its tasks that is forwarded.

    The answers are on this thread, because a scrub sets an alarm.
    """

    def play_and_hang_up():
        try:
            return play(listener.address)
        finally:
            with Client(listener.address) as connection:
                connection.send("null")

    with Listener() as listener, ThreadPoolExecutor(1) as background:
        run = background.submit(play_and_hang_up)
        while True:
            with listener.accept() as connection:
                request = json.loads(connection.recv())
                if request is None:
                    return run.result()
                try:
                    result = answer(*request)
                except Exception as error:
                    result = {"failed": True, "msg": f"the test's own process raised {error!r}"}
                connection.send(json.dumps(result))
