"""Child processes that cannot outlive the lab, and waiting for them."""

import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from lab.errors import LabError

T = TypeVar("T")

# The kernel sends the death signal when the parent *thread* ends, so one lasting thread starts every child.
_parent_thread = ThreadPoolExecutor(max_workers=1)


def spawn(command: Sequence[str | Path], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Start a program that is told to end when the lab does, even if the lab is killed."""
    with log.open("ab") as output:
        return _parent_thread.submit(
            lambda: subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        ).result()


def end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until(condition: Callable[[], T | None], what: str, timeout: float = 120, interval: float = 0.1) -> T:
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"Gave up after {timeout:g} s of waiting for {what}.")
        time.sleep(interval)
    return result
