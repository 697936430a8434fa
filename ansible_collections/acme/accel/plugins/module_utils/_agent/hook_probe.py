"""Proof that libvirt calls the hook, and that the hook sees this ledger: a tiny domain, which it must refuse."""

from __future__ import annotations

import time
import uuid

from .. import commands
from .._host.libvirt import libvirt_daemon
from .._host.pci.sysfs import read_text
from ..errors import AccelError
from . import hook, host
from .programs import one_line

_DOMAIN = """<domain type='qemu'><name>{name}</name><memory unit='MiB'>32</memory><os><type>hvm</type></os></domain>"""
RELOAD_PAUSE = 1.0


def _fault() -> str | None:
    name = f"{hook.PROBE_PREFIX}{uuid.uuid4().hex[:8]}"
    # If nothing refuses it, it never runs, and ends with virsh.
    command = (*libvirt_daemon.virsh(), "create", "--paused", "--autodestroy", "/dev/stdin")
    done = commands.attempt(*command, stdin=_DOMAIN.format(name=name))
    # By a file, because libvirt shows the words of only one hook, and the host may have others.
    answer = read_text(host.runtime_file(hook.PROBE_FILE)) or ""
    if not done.returncode or not answer.startswith(name):
        return f"libvirt does not call {host.HOOK}, or that fails: {one_line(done.stderr) or 'a probe domain started'}"
    return None if answer == hook.probe_answer(name) else "libvirt's hook sees other files than the service does"


def _circumstances() -> str:
    """A proof holds while these stay as they are."""
    files = [path.stat().st_ctime_ns if path.exists() else None for path in (host.HOOK, host.HOOK_CODE)]
    return f"{libvirt_daemon.instance()} {files} {hook.probe_answer('')}"


def present_fault() -> str | None:
    """As things stand, with no attempt to mend them."""
    with host.locked("probe"):
        is_proven = libvirt_daemon.instance() and read_text(host.runtime_file("proof")) == _circumstances()
        return None if is_proven else _fault()


def require_hook(is_open: bool) -> None:
    """One proof serves all devices, until libvirt restarts."""
    # Asking an idle libvirt would start it, again and again.
    if is_open and libvirt_daemon.instance() is None:
        return
    proof, reloaded = host.runtime_file("proof"), host.runtime_file("reloaded")
    with host.locked("probe"):
        if libvirt_daemon.instance() and read_text(proof) == _circumstances():
            return
        before = libvirt_daemon.instance()
        fault = _fault()
        if fault and read_text(reloaded) != _circumstances():
            # libvirt looks for its first hook only when it starts or reloads.
            reloaded.write_text(_circumstances())
            libvirt_daemon.reload()
            time.sleep(RELOAD_PAUSE)
            fault = _fault()
        if fault:
            raise AccelError(fault, "Run acme.accel.protect. If libvirt is in a container, give that our volumes.")
        if before in (None, libvirt_daemon.instance()):
            proof.write_text(_circumstances())
