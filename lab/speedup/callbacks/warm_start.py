"""Ansible loads plugins and compiles templates for each task, and packs modules for each run. The lab does it once."""

import hashlib
import importlib
import marshal
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible._internal._templating import _jinja_bits as jinja
from ansible.plugins import loader
from ansible.plugins.callback import CallbackBase
from ansible.release import __version__
from jinja2 import Environment

_BUILT_IN = {
    loader.filter_loader: ("default", "bool", "union", "urlsplit", "ansible.builtin.path_join"),
    loader.test_loader: ("changed", "contains", "defined"),
}
_IMPORTS = ("action.normal", "action.copy", "action.template", "connection.local", "connection.ssh", "shell.sh")


def _directory_for(plugins: Path) -> Path:
    """Any change to a plugin gives a new one."""
    sources = sorted((str(path), path.stat().st_mtime_ns) for path in plugins.rglob("*.py"))
    kept = Path(os.environ["ACCEL_LAB_BYTECODE"], f"packed-{zlib.crc32(repr([__version__, sources]).encode())}")
    kept.mkdir(exist_ok=True)
    return kept


def _keep_packed_modules(kept: Path) -> None:
    with suppress(FileExistsError):
        Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache").symlink_to(kept)


def _keep_compiled_templates(kept: Path) -> None:
    def compile_once(environment: Any, source: Any, *arguments: Any) -> Any:
        syntax = [getattr(environment, name) for name in sorted(jinja._TEMPLATE_OVERRIDE_FIELD_NAMES)]
        key = repr([source, arguments, syntax, jinja._TemplateCompileContext.current(optional=True)])
        file = kept / f"template-{hashlib.sha256(key.encode()).hexdigest()}"
        with suppress(FileNotFoundError):
            return marshal.loads(file.read_bytes())
        code = Environment.compile(environment, source, *arguments)
        new = file.with_suffix(f".{os.getpid()}")
        new.write_bytes(marshal.dumps(code))
        new.replace(file)
        return code

    jinja.AnsibleEnvironment.compile = compile_once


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
        kept = _directory_for(plugins)
        _keep_packed_modules(kept)
        _keep_compiled_templates(kept)
        _load_before_workers_fork(plugins)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        # The other strategies work out each host's next task at every poll, which takes much of a core.
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = 0.002 if play.strategy == "linear" else 0.01
