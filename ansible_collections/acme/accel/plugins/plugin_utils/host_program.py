"""Packs module_utils into the one program that a host runs, so that hook, service and modules are the same code."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

_SOURCE = Path(__file__).parents[1] / "module_utils"
_PATTERNS = (
    "_core/owners.py",
    "_core/server_names.py",
    "consent.py",
    "device_kinds.py",
    "errors.py",
    "values.py",
    "waiting.py",
    "files.py",
    "commands.py",
    "cloud/api.py",
    "cloud/baselines.py",
    "cloud/connection.py",
    "cloud/placement.py",
    "_host/**/*.py",
    "_agent/**/*.py",
)
_PACKAGE = "acme_accel"


def sources() -> dict[str, bytes]:
    files = {
        f"{_PACKAGE}/{path.relative_to(_SOURCE)}": path.read_bytes()
        for pattern in _PATTERNS
        for path in _SOURCE.glob(pattern)
    }
    for name in list(files):
        for package in Path(name).parents[:-1]:
            files.setdefault(f"{package}/__init__.py", b"")
    return {**files, "__main__.py": f"from {_PACKAGE}._agent.cli import main\n\nmain()\n".encode()}


def pack(files: Mapping[str, bytes]) -> bytes:
    """The same sources give the same bytes, so that an unchanged program is not installed again."""
    program = io.BytesIO()
    program.write(b"#!/usr/bin/python3 -I\n")
    with zipfile.ZipFile(program, "a") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])
    return program.getvalue()
