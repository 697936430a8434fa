"""The imitated host, with nova-compute and libvirt installed on it."""

import shutil

from ansible_collections.acme.accel.plugins.module_utils._host.pci import discovery, sysfs
from ansible_collections.acme.accel.plugins.module_utils.nova import installation


def install_nova(host, version="34.0.0", prefix="/usr"):
    """A running nova-compute, as its process and its package show it."""
    shutil.rmtree(host.root / "proc/700", ignore_errors=True)
    host.write("proc/700/cmdline", f"{prefix}/bin/python3\0{prefix}/bin/nova-compute\0".encode())
    (host.root / "proc/700/root").symlink_to(host.root)
    host.write(f"{prefix[1:]}/lib/python3/dist-packages/nova-1.dist-info/METADATA", f"Name: nova\nVersion: {version}")


def with_nova_installed(host, monkeypatch):
    monkeypatch.setattr(installation, "ROOT", host.root)
    monkeypatch.setattr(installation, "PROC", host.root / "proc")
    monkeypatch.setattr(discovery, "_addresses", lambda: [each.address for each in sysfs.all_functions()])
    host.programs["virsh"] = lambda *arguments: ""
    install_nova(host)
    return host
