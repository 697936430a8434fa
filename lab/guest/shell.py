"""Root's shell in the guest, and the tenants that can be started from it."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lab.errors import LabError
from lab.processes import wait_until


@dataclass
class Shell:
    image: Path
    port: int
    directory: Path
    """Where `command` must run: a socket's full path could be too long."""

    def options(self) -> list[str]:
        settings = {
            "HostKeyAlias": "accel-lab",
            "UserKnownHostsFile": self.image / "known_hosts",
            "IdentityFile": self.image / "id_lab",
            "IdentitiesOnly": "yes",
            "BatchMode": "yes",
            "LogLevel": "ERROR",
        }
        return ["-F", "none", *(f"-o{name}={value}" for name, value in settings.items())]

    def command(self, *options: str) -> list[str]:
        # An emulated login is slow, so this shares the tunnel's, when that is up.
        return ["ssh", *self.options(), "-S", "ssh.sock", *options, "-p", str(self.port), "root@127.0.0.1"]

    def attempt(self, script: str, stdin: bytes = b"", connect_timeout: int = 60) -> subprocess.CompletedProcess[str]:
        command = [*self.command(f"-oConnectTimeout={connect_timeout}"), script]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=600, cwd=self.directory)
        return subprocess.CompletedProcess(script, done.returncode, done.stdout.decode(), done.stderr.decode())

    def run(self, script: str, stdin: bytes = b"") -> str:
        done = self.attempt(script, stdin)
        if done.returncode:
            raise LabError(f"In the guest, `{script}` failed: {done.stderr.strip() or done.stdout.strip()}")
        return done.stdout.strip()

    def write(self, path: str, content: bytes, mode: str = "644") -> None:
        self.run(f"cat > /run/upload && install -D -m {mode} /run/upload {shlex.quote(path)}", content)

    def start_tenant(self, action: str, name: str, *options: str) -> list[bytes]:
        """Have the stand-in start a tenant, and return what that found at each end of its device's memory."""
        serial = shlex.quote(f"/var/log/libvirt/qemu/{name}.serial")
        self.run(f"rm -f {serial}; {shlex.join(['nova', action, name, *options])}")

        def whole_line() -> str | None:
            output = self.attempt(f"cat {serial}").stdout
            return output if output.endswith("\n") else None

        return [bytes.fromhex(word) for word in wait_until(whole_line, f"{name} to speak", interval=0.5).split()]
