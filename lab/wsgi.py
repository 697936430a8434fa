"""An OpenStack service under gunicorn, on a free port of loopback."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.processes import end, spawn


@contextmanager
def serve(application: str, log: Path, **environment: str) -> Iterator[str]:
    """Yield its URL at once: the first request waits until it has started."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # One worker: with more, SQLite answers contended writes with errors that a real cloud never gives.
        options = ["--no-control-socket", "--timeout", "300", "--bind", f"fd://{listener.fileno()}"]
        process = spawn(
            [sys.executable, "-m", "gunicorn", *options, "--pythonpath", Path(__file__).parents[1], application],
            log,
            env={**os.environ, **environment, "ACCEL_LAB_URL": url},
            pass_fds=[listener.fileno()],
        )
    try:
        yield url
    finally:
        end(process)
