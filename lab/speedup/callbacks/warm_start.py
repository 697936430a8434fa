"""Ansible loads plugins anew for each task, and packs each module anew for each run. In the lab, it does each once."""

import importlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

from ansible import constants
from ansible.plugins import loader
from ansible.plugins.callback import CallbackBase
from ansible.release import __version__

_BUILT_IN = {
    loader.filter_loader: ("default", "bool", "union", "urlsplit", "ansible.builtin.path_join"),
    loader.test_loader: ("changed", "contains", "defined"),
}
_IMPORTS = ("action.normal", "action.copy", "action.template", "connection.local", "connection.ssh", "shell.sh")


def _keep_packed_modules(plugins: Path) -> None:
    sources = sorted((str(path), path.stat().st_mtime_ns) for path in plugins.rglob("*.py"))
    kept = Path(os.environ["ACCEL_LAB_BYTECODE"], f"packed-{zlib.crc32(repr([__version__, sources]).encode())}")
    kept.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache").symlink_to(kept)


def _load_before_workers_fork(plugins: Path) -> None:
    for name in _IMPORTS:
        importlib.import_module(f"ansible.plugins.{name}")
    for kind, names in _BUILT_IN.items():
        for name in names:
            kind.get(name)
    for path in plugins.glob("filter/*.py"):
        loader.filter_loader.get(f"acme.accel.{path.stem}")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "warm_start"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook: object) -> None:
        plugins = Path(os.environ["ANSIBLE_COLLECTIONS_PATH"], "ansible_collections/acme/accel/plugins")
        _keep_packed_modules(plugins)
        _load_before_workers_fork(plugins)
