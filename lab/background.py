"""A lab that stays up between commands. Its directory is its address: a lock, a request pipe and its files."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lab.environment import run_lab
from lab.errors import LabError
from lab.guest.image import ensure_image
from lab.processes import wait_until


def is_up(directory: Path) -> bool:
    """By a lock, not a process id: an id may be another program's by now."""
    try:
        with (directory / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def serve(directory: Path) -> None:
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.mkfifo(directory / "requests", 0o600)
        # Open for writing too, so that the pipe does not end with each request.
        with open(os.open(directory / "requests", os.O_RDWR)) as requests, run_lab(directory) as lab:  # noqa: PTH123
            for line in requests:
                request = json.loads(line)
                if request == "down":
                    return
                if "fault" in request:
                    lab.machine.world.set_fault(*request["fault"])
                else:
                    setattr(lab.machine.world.delays, *request["delay"])


def send(directory: Path, request: object) -> None:
    if not is_up(directory):
        raise LabError("The lab is not up. Run `make lab-up`.")
    (directory / "requests").write_text(json.dumps(request) + "\n")


def up(directory: Path) -> None:
    if is_up(directory):
        return
    if directory.exists() and any(directory.iterdir()) and not (directory / "lock").exists():
        raise LabError(f"{directory} holds files that are not the lab's. Choose another ACCEL_LAB_DIR.")
    ensure_image()
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(mode=0o700, parents=True)
    with (directory / "lab.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "lab", "serve"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        wait_until(lambda: (directory / "lab.json").exists() or process.poll() is not None, "the lab to start")
    except BaseException:
        process.terminate()
        raise
    if process.poll() is not None:
        raise LabError(f"The lab did not start. See {directory / 'lab.log'}.")


def down(directory: Path) -> None:
    if is_up(directory):
        send(directory, "down")
        wait_until(lambda: not is_up(directory), "the lab to stop")
    # Without this file the inventory fails, rather than reach ports that another program may get next.
    (directory / "lab.json").unlink(missing_ok=True)
