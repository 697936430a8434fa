"""Starts and stops the guest, when the simulated server says so."""

import os
import socket
import subprocess
import sys
import threading
import time
import urllib.parse
from pathlib import Path

from lab.errors import LabError
from lab.guest import qemu
from lab.guest.shell import Shell
from lab.processes import end, free_port, spawn, wait_until
from lab.warm import packed_module_utils

HERE = Path(__file__).parent
NOVA_METADATA = b"Name: nova\nVersion: 34.0.0\n"
NOVA_UNIT = b"""\
[Unit]
Description=A stand-in for nova-compute
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/bin/nova start-compute
"""


class Guest:
    def __init__(self, directory: Path, image: Path, placement_url: str) -> None:
        self.directory = directory
        self.ssh_port = free_port()
        # The lab's own way in. The port in the inventory opens only once the guest is ready.
        self.shell = Shell(image, free_port(), directory)
        self.is_ready = False
        self._image = image
        self._placement_url = placement_url
        self._processes: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        qemu.make_devices(directory)
        self.erase()

    def erase(self) -> None:
        qemu.make_disk(self.directory, self._image)

    def start(self) -> None:
        command = qemu.command(self.directory, self.shell.port)
        with self._lock:
            machine = spawn(command, self.directory / "qemu.log", cwd=self.directory)
            self._processes = [machine]
        threading.Thread(target=self._bring_up, args=(machine,), daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self.is_ready = False
            while self._processes:
                end(self._processes.pop())

    def _bring_up(self, machine: subprocess.Popen[bytes]) -> None:
        def answers() -> bool:
            if machine.poll() is not None:
                raise LabError(f"QEMU has ended. See {self.directory / 'qemu.log'}.")
            return self.shell.attempt("true", connect_timeout=5).returncode == 0

        try:
            wait_until(answers, "the guest to boot", timeout=600, interval=1)
            self._forward_placement(machine)
            self.shell.write("/var/cache/lab-module-utils.zip", packed_module_utils())
            self._deploy_nova()
            self._monitor(f"hostfwd_add net tcp:127.0.0.1:{self.ssh_port}-{qemu.ADDRESS}:22")
            self.is_ready = True
        except (LabError, OSError) as error:
            if machine in self._processes:
                print(f"The guest did not come up: {error}", file=sys.stderr)

    def _forward_placement(self, machine: subprocess.Popen[bytes]) -> None:
        """Make Placement's URL hold in the guest too, across its reboots."""
        endpoint = urllib.parse.urlsplit(self._placement_url).netloc
        options = ["-oExitOnForwardFailure=yes", "-oConnectTimeout=5", "-oServerAliveInterval=5"]
        command = self.shell.command("-N", "-M", *options, f"-R{endpoint}:{endpoint}")

        def keep_open() -> None:
            while True:
                with self._lock:
                    if machine not in self._processes:
                        return
                    tunnel = spawn(command, self.directory / "tunnel.log", cwd=self.directory)
                    self._processes = [machine, tunnel]
                tunnel.wait()
                time.sleep(1)

        threading.Thread(target=keep_open, daemon=True).start()
        wait_until(lambda: endpoint in self.shell.run("ss -ltn"), "the tunnel to Placement", interval=0.5)

    def _deploy_nova(self) -> None:
        self.shell.write("/usr/local/bin/nova", (HERE / "nova_standin.py").read_bytes(), "755")
        self.shell.write("/usr/local/lib/python3.11/dist-packages/nova-34.0.0.dist-info/METADATA", NOVA_METADATA)
        self.shell.write("/etc/nova/placement-url", self._placement_url.encode())
        self.shell.write("/var/lib/libvirt/boot/tenant.bin", self.assemble("tenant", 0))
        self.shell.write("/etc/systemd/system/nova-compute.service", NOVA_UNIT)
        self.shell.run("ln -f /usr/local/bin/nova /usr/local/bin/nova-compute && systemctl start nova-compute && sync")

    def assemble(self, name: str, address: int) -> bytes:
        code, image = self.directory / f"{name}.o", self.directory / f"{name}.bin"
        subprocess.run(["as", "--32", "-o", code, HERE / f"{name}.s"], check=True)
        options = ["-m", "elf_i386", f"-Ttext={address:x}", "-e0", "--oformat=binary"]
        subprocess.run(["ld", *options, "-o", image, code], check=True)
        return image.read_bytes()

    def _monitor(self, command: str) -> None:
        # By way of a descriptor, because a socket's path may be no longer than 107 bytes.
        directory = os.open(self.directory, os.O_PATH)
        try:
            with socket.socket(socket.AF_UNIX) as monitor:
                monitor.settimeout(60)
                monitor.connect(f"/proc/self/fd/{directory}/monitor.sock")
                monitor.sendall(f"{command}\n".encode())
                answer = b""
                while answer.count(b"(qemu)") < 2 and (more := monitor.recv(4096)):
                    answer += more
        finally:
            os.close(directory)
