"""Proof that libvirt calls the hook: a tiny domain, which the hook must refuse."""

from __future__ import annotations

import uuid

from .. import commands
from ..pci.guests import VIRSH
from .hook import PROBE_ANSWER, PROBE_PREFIX

_DOMAIN = """<domain type='qemu'><name>{name}</name><memory unit='MiB'>32</memory><os><type>hvm</type></os></domain>"""


def hook_is_called() -> bool:
    xml = _DOMAIN.format(name=f"{PROBE_PREFIX}{uuid.uuid4().hex[:8]}")
    # If nothing refuses it, it never runs, and ends with virsh.
    done = commands.attempt(*VIRSH, "create", "--paused", "--autodestroy", "/dev/stdin", stdin=xml)
    return done.returncode != 0 and PROBE_ANSWER in done.stderr


def reload_libvirt() -> None:
    """libvirt looks for hooks only when it starts or reloads. One of these two is not in use, and fails."""
    for daemon in ("libvirtd", "virtqemud"):
        commands.attempt("systemctl", "reload", daemon)
