"""Unpacks the program for the hook, which would otherwise compile its source at every start."""

from __future__ import annotations

import compileall
import hashlib
import os
import shutil
import sys
import zipfile

from .._host.pci.sysfs import read_text
from ..errors import AccelError
from ..files import flush
from . import host
from .ledger import FORMAT

# Collecting garbage, and tearing the interpreter down, would be a sixth of the hook's time.
_RUNNER = """\
import gc, os, sys

gc.disable()
sys.path.insert(0, __file__.rpartition("/")[0])
from acme_accel._agent.cli import main

main()
os._exit(0)
"""
_FORMAT_FILE = "ledger-format"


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
        compileall.compile_dir(target, quiet=2)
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
