"""Unpacks the program for the hook, which would otherwise compile its source at every start."""

from __future__ import annotations

import hashlib
import marshal
import os
import shutil
import sys
import zipfile
from pathlib import Path

from .._host.pci.sysfs import read_text
from ..errors import AccelError
from ..files import flush
from . import host
from .ledger import FORMAT

# Finding each module's file, collecting garbage and tearing the interpreter down would be a third of the hook's time.
# Another version of Python finds no bundle of its own, and reads the source.
_RUNNER = """\
import gc, marshal, os, sys
from _frozen_importlib import ModuleSpec

gc.disable()
here = __file__.rpartition("/")[0]
sys.path.insert(0, here)


class Bundle:
    def __init__(self, file):
        self.modules = marshal.loads(file.read())

    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self, is_package=self.modules[name][0]) if name in self.modules else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(marshal.loads(self.modules[module.__name__][1]), vars(module))


if os.path.exists(f"{here}/{sys.implementation.cache_tag}"):
    with open(f"{here}/{sys.implementation.cache_tag}", "rb") as file:
        sys.meta_path.insert(0, Bundle(file))
from acme_accel._agent.cli import main

main()
os._exit(0)
"""
_FORMAT_FILE = "ledger-format"


def _bundle(directory: Path) -> bytes:
    """By each module's name, whether it is a package, and its code."""
    modules = {}
    for path in directory.glob("*/**/*.py"):
        name = ".".join(path.relative_to(directory).with_suffix("").parts)
        code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
        modules[name.removesuffix(".__init__")] = name.endswith(".__init__"), marshal.dumps(code)
    return marshal.dumps(modules)


def unpack() -> bool:
    """Whether that changed anything. The hook has the old code or the new, whole, even if the power fails."""
    link = host.HOOK_CODE
    version = f"{hashlib.sha256(host.PROGRAM.read_bytes()).hexdigest()[:16]}.{sys.implementation.cache_tag}"
    target, new_link = link.with_name(version), link.with_name("next")
    changed = not (link.exists() and link.readlink().name == version)
    if changed:
        shutil.rmtree(target, ignore_errors=True)
        os.umask(0o022)
        with zipfile.ZipFile(host.PROGRAM) as archive:
            archive.extractall(target)
        (target / "run.py").write_text(_RUNNER)
        (target / _FORMAT_FILE).write_text(str(FORMAT))
        (target / str(sys.implementation.cache_tag)).write_bytes(_bundle(target))
        for path in (*target.rglob("*"), target):
            flush(path)
        new_link.unlink(missing_ok=True)
        new_link.symlink_to(version)
        new_link.replace(link)
        flush(link.parent)
    for old in set(link.parent.glob("*.*")) - {target}:
        shutil.rmtree(old)
    return changed


def is_current() -> bool:
    """An older hook would refuse a ledger that this release has written, and with it every tenant's restart."""
    return not host.PROGRAM.exists() or read_text(host.HOOK_CODE / _FORMAT_FILE) == str(FORMAT)


def require_current_program() -> None:
    if not is_current():
        raise AccelError("the host's accel-scrub is from another release", "Run acme.accel.protect first.")
