"""Starts the controller's warm Python, and packs what the guest's needs. See speedup/warm_server.py."""

import atexit
import functools
import io
import os
import shutil
import socket
import sys
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from lab.processes import spawn

SERVER = Path(__file__).with_name("speedup") / "warm_server.py"
LIBRARIES = ("keystoneauth1.loading", "kubernetes", "openstack", "requests_toolbelt", "sushy")
GUEST_SOCKET = "/run/lab-python.sock"


@functools.cache
def controller_socket(**environment: str) -> str:
    """The server lasts as long as this process."""
    directory = Path(tempfile.mkdtemp(prefix="lab-python-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(str(directory / "socket"))
        listener.listen()
        command = [sys.executable, str(SERVER), str(listener.fileno()), *LIBRARIES]
        spawn(command, directory / "log", pass_fds=[listener.fileno()], env={**os.environ, **environment})
    return str(directory / "socket")


def packed_module_utils() -> bytes:
    """Ansible's own, as a zip file."""
    package = Path(str(distribution("ansible-core").locate_file("ansible")))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("ansible/__init__.py", "")
        for path in package.glob("module_utils/**/*.py"):
            archive.writestr(str(path.relative_to(package.parent)), path.read_bytes())
    return packed.getvalue()
