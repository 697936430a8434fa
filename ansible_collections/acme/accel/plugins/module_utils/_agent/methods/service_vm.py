"""Has the operator's image scrub the device, in a VM with no network, so that the host needs no vendor's driver.

QEMU is run directly: through libvirt, the hook would need a way to let a domain have a dirty device.
"""

from __future__ import annotations

import platform
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, ClassVar

from ... import commands
from ..._host.pci.sysfs import Function
from ...errors import AccelError
from ...values import absolute_path, whole_number
from .. import programs, verdict
from ..job import Job
from .base import Method, Outcome, Parser, Survey, unsafe_file
from .nvme import Nvme

# Debian's name for it, and Red Hat's.
_EMULATORS = ("qemu-system-x86_64", "/usr/libexec/qemu-kvm")


def _emulator() -> str | None:
    return next(filter(commands.exists, _EMULATORS), None)


def _await_verdict(channel: IO[bytes]) -> bytes:
    """Empty if none comes. UEFI firmware writes to every serial port, so other lines are passed over."""
    heard = 0
    while heard < programs.MOST_OUTPUT and (line := channel.readline(2 * verdict.LONGEST)):
        heard += len(line)
        if b'"scrubbed"' in line:
            return line[max(line.find(b"{"), 0) :]
    return b""


class ServiceVm(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {
        "image": absolute_path,
        "bios": absolute_path,
        "memory_mib": whole_number,
    }
    REQUIRED = ("image",)
    TIME_LIMIT = 900
    GIVES_EVIDENCE = True

    def objection(self, function: Function) -> str | None:
        if Nvme.is_default(function):
            return "the image also runs at enrolment, before anyone has allowed a drive to be erased"
        if platform.machine() != "x86_64":
            return "it needs an x86-64 host"
        if not _emulator():
            return "QEMU is not installed on the host"
        files = [Path(self.settings[name]) for name in ("image", "bios") if name in self.settings]
        return next(filter(None, map(unsafe_file, files)), None)

    def _command(self, address: str) -> list[str]:
        options = [
            ("-machine", "q35,accel=kvm:tcg"),
            ("-cpu", "max"),
            ("-m", str(self.settings.get("memory_mib", 4096))),
            ("-display", "none"),
            ("-nic", "none"),
            ("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"),
            # The image is never written, so one tenant's leavings cannot reach the next scrub through it.
            ("-drive", f"if=virtio,snapshot=on,file={self.settings['image'].replace(',', ',,')}"),
            ("-device", "pcie-root-port,id=upstream,chassis=1"),
            # Without its option ROM, which the tenant may have rewritten, and which could forge a verdict.
            ("-device", f"vfio-pci,host={address},bus=upstream,rombar=0"),
            ("-chardev", "file,id=console,path=/dev/stderr,append=on"),
            ("-serial", "chardev:console"),
            ("-serial", "stdio"),
        ]
        if "bios" in self.settings:
            options.append(("-bios", self.settings["bios"]))
        flags = ["-nodefaults", "-no-user-config", "-no-reboot"]
        return [str(_emulator()), *flags, *(word for option in options for word in option)]

    def survey(self, job: Job) -> Survey:
        return Survey(evidence=self.run(job, {}).evidence)

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        job.unlock()
        with tempfile.TemporaryFile() as console:
            with programs.started(self._command(job.function.address), subprocess.PIPE, console) as machine:
                assert machine.stdout
                with machine.stdout as channel:
                    line = _await_verdict(channel)
            if not line:
                last_words = programs.Ended(0, "", programs.tail(console)).last_words
                raise AccelError(f"the service VM gave no verdict: {last_words}", "Check its image.")
        outcome = verdict.parse(line.decode(errors="replace"), "the service VM")
        return replace(outcome, details={**outcome.details, "image": self.settings["image"]})
