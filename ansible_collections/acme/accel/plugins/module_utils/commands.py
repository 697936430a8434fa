"""Running the host's programs."""

from __future__ import annotations

import os
import shutil
import subprocess

from .errors import AccelError


def _path() -> str:
    return f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"


def exists(program: str) -> bool:
    return shutil.which(program, path=_path()) is not None


def environment() -> dict[str, str]:
    return {**os.environ, "LC_ALL": "C.UTF-8", "PATH": _path()}


def attempt(*command: str, stdin: str = "", timeout: float = 120) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", timeout=timeout, env=environment(), check=False
        )
    except FileNotFoundError as error:
        raise AccelError(f"{command[0]} is not installed", "Install it.") from error
    except subprocess.TimeoutExpired as error:
        raise AccelError(f"{command[0]} did not end in {timeout:g} s", "See what it is waiting for.") from error


def output(*command: str, timeout: float = 120) -> str:
    done = attempt(*command, timeout=timeout)
    if done.returncode:
        raise AccelError(f"{command[0]} failed: {' '.join(done.stderr.split())}", "Put that right.")
    return done.stdout
