"""Runs other people's programs for a step, so that none outlives it."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from .. import commands

MOST_OUTPUT = 1 << 20
# A program that is stuck in a driver cannot be killed, and must not keep its device from quarantine.
_TIME_TO_DIE = 30


@dataclass(frozen=True)
class Ended:
    status: int
    stdout: str
    stderr: str

    @property
    def last_words(self) -> str:
        """One short line, fit for a message."""
        return one_line("\n".join((self.stderr.strip() or self.stdout.strip()).splitlines()[-3:])) or "it said nothing"


def one_line(said: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in said).split())[-300:]


@contextmanager
def started(command: Sequence[str], stdout: IO[bytes] | int, stderr: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    """On leaving, it is killed with its children: one left behind could write to the next tenant's device."""
    process = subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", *command],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        env=commands.environment(),
        cwd="/",
        preexec_fn=os.setpgrp,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_TIME_TO_DIE)


def tail(output: IO[bytes]) -> str:
    output.seek(max(0, os.fstat(output.fileno()).st_size - MOST_OUTPUT))
    return output.read().decode(errors="replace")


def run(*command: str) -> Ended:
    # Files, not pipes, which a background child would keep open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with started(command, stdout, stderr) as process:
            status = process.wait()
        return Ended(status, tail(stdout), tail(stderr))
