"""Where OpenSSH would go for a host, and a knock at one that is behind a jump host."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..errors import AccelError

_TIMEOUT = 20
# The first value given wins. No key is known, so it hangs up after the greeting and never tries to log in.
_ONLY_GREET = (
    "BatchMode=yes",
    "ControlPath=none",
    "LogLevel=DEBUG",
    "StrictHostKeyChecking=yes",
    "UserKnownHostsFile=/dev/null",
    "GlobalKnownHostsFile=/dev/null",
    "PreferredAuthentications=none",
)
# The jump host says these of a server that is down. They show that the jump host itself was reached.
_TRIED_BY_THE_JUMP_HOST = re.compile(r"open failed: connect failed: (Connection (refused|timed out)|No route to host)")


@dataclass(frozen=True)
class Route:
    host: str
    port: int
    jump: str | None


def _run(command: Sequence[str]) -> tuple[str, str]:
    """With no terminal to ask for a password on, and leaving no proxy behind."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            return process.communicate(timeout=_TIMEOUT)
        except subprocess.TimeoutExpired:
            return "", f"no answer in {_TIMEOUT} s"
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def resolve(ssh: Sequence[str], host: str) -> Route:
    printed, complaint = _run([*ssh, "-G", "--", host])
    settings = dict(line.partition(" ")[::2] for line in printed.splitlines())
    if "hostname" not in settings:
        raise AccelError(f"ssh refuses the settings for {host}: {complaint.strip()}", "Correct them.")
    # A proxy's command line may hold a secret.
    jump = settings.get("proxyjump") or ("its ProxyCommand" if "proxycommand" in settings else None)
    return Route(settings["hostname"], int(settings["port"]), jump)


def _greet(ssh: Sequence[str], host: str, *options: str) -> tuple[str, str]:
    """Its log, and what it and any jump host complained of."""
    # A log of its own, because the ssh to the jump host is greeted too.
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        first = (f"-o{each}" for each in (*_ONLY_GREET, *options))
        complaint = _run([ssh[0], "-E", log.name, *first, *ssh[1:], "--", host, "true"])[1]
        return log.read(), complaint


def host_key(ssh: Sequence[str], host: str) -> str | None:
    shown = re.search(r"Server host key: (.+)", _greet(ssh, host, "ConnectTimeout=3")[0])
    return shown[1].strip() if shown else None


def knock(ssh: Sequence[str], host: str) -> tuple[bool, str | None]:
    """Whether it greeted and, if the jump host did not even try it, why not."""
    log, complaint = _greet(ssh, host)
    if "Remote protocol version" in log:
        return True, None
    if _TRIED_BY_THE_JUMP_HOST.search(complaint):
        return False, None
    said = [line for line in complaint.splitlines() if line.strip() and not line.startswith("debug")]
    return False, f"the jump host did not try it ({said[0].strip() if said else 'it gave no reason'})"
