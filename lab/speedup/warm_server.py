"""A Python that has imported the libraries that modules need, and forks for each module that warm_client brings.

Usage: warm_server.py DESCRIPTOR_OF_LISTENING_SOCKET LIBRARY...

The collection is never imported here, so a module has only the code that Ansible packed for it.
"""

import atexit
import fcntl
import gc
import importlib
import marshal
import os
import select
import signal
import socket
import sys
import tempfile
import types
from collections.abc import Mapping
from typing import NoReturn

COMMON = (
    *("base64", "ctypes", "difflib", "hashlib", "logging", "mmap", "runpy", "sqlite3", "urllib.parse", "uuid"),
    *("encodings.cp437", "encodings.idna", "xml.etree.ElementTree", "zipfile"),
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
)
# Variables that are read at Python's start or at an import, so that a fork is too late for them.
READ_EARLY = ("HOME", "KUBECONFIG", "LD_", "PYTHON", "XDG_")


def _read_early(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name.startswith(READ_EARLY)}


def _load(libraries: list[str]) -> None:
    if "ACCEL_LAB_MODULE_UTILS" in os.environ:
        # Ansible is not installed in the guest.
        sys.path[0] = os.environ["ACCEL_LAB_MODULE_UTILS"]
    for name in (*COMMON, *libraries):
        importlib.import_module(name)
    if "keystoneauth1.loading" in sys.modules:
        # The first search for a plugin reads the metadata of every installed package.
        sys.modules["keystoneauth1.loading"].get_plugin_loader("password")
    # For `ansible.modules` to come from the payload.
    del sys.modules["ansible"]
    gc.freeze()


def _run_input() -> int:
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv, sys.path[0], tempfile.tempdir = [""], "", None
    try:
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec"), vars(main))
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1
    return 0


def _serve(client: socket.socket) -> None:
    request, (*streams, lifeline), _, _ = socket.recv_fds(client, 1 << 18, 4)
    executable, environment, directory = marshal.loads(request)
    if (executable, _read_early(environment)) != (sys.executable, _read_early(os.environ)):
        return
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(directory)
    os.set_inheritable(lifeline, False)
    os.setsid()
    client.send(b"%d" % os.getpid())
    # The client answers once it passes signals on.
    client.recv(16)
    # At its death the kernel kills this group. Not by the socket, which can signal for that answer after it is read.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        return
    status = _run_input()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    fcntl.fcntl(lifeline, fcntl.F_SETFL, 0)
    client.send(b"%d" % status)


def main() -> NoReturn:
    listener = socket.socket(fileno=int(sys.argv[1]))
    _load(sys.argv[2:])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as client:
            if os.fork() == 0:
                try:
                    listener.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _serve(client)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    main()
