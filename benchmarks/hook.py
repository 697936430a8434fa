"""Times the libvirt hook, as it hands a device over, against a bare start of the same Python."""

import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from ansible_collections.acme.accel.plugins.module_utils._agent import hook, ledger
from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent.gate import client as gate
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.server import Gate
from ansible_collections.acme.accel.plugins.module_utils._agent.gate.systemd import Systemd
from ansible_collections.acme.accel.plugins.module_utils.waiting import wait_for
from ansible_collections.acme.accel.plugins.plugin_utils.host_program import pack, sources
from lab.playbooks import PROJECT
from tests.support.host import ALICE, CARD, domain_xml, imitate_host

PYTHON = "/usr/bin/python3"
RUNS, TARGET = 101, 3


def install(root: Path) -> Path:
    """The real program and hook, with their paths moved under `root`."""
    files = sources()
    for name in ("acme_accel/_agent/host.py", "acme_accel/_host/pci/sysfs.py", "acme_accel/_host/pci/groups.py"):
        files[name] = files[name].replace(b"/proc/sys/kernel/random", b"/proc")
        files[name] = files[name].replace(b'Path("/', f'Path("{root}/'.encode())
    for path in (paths.PROGRAM, paths.HOOK):
        path.parent.mkdir(parents=True)
    paths.PROGRAM.write_bytes(pack(files))
    subprocess.run([PYTHON, paths.PROGRAM, "unpack"], check=True, stdout=subprocess.DEVNULL)
    script = PROJECT / "ansible_collections/acme/accel/roles/protect/files/acme-accel"
    paths.HOOK.write_text(script.read_text().replace(" /usr/local/lib", f" {root}/usr/local/lib"))
    paths.HOOK.chmod(0o755)
    return paths.HOOK


def seconds(command: list[str], stdin: bytes = b"") -> float:
    begun = time.perf_counter()
    subprocess.run(command, input=stdin, check=True, env={})
    return time.perf_counter() - begun


@contextmanager
def running_gate() -> Iterator[None]:
    """Without the service's workers, which would scrub the other devices meanwhile."""

    def serve() -> None:
        server = Gate(Systemd())
        while True:
            server.serve(1)

    process = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    process.start()
    wait_for(lambda: gate.settle(10), 10)
    yield
    process.kill()


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patches:
        host = imitate_host(Path(directory), patches)
        addresses = [f"0000:{bus:02x}:00.0" for bus in range(1, 17)]
        for address in addresses:
            host.add(address)
        host.ask("enrolled", *addresses)
        command = [str(install(Path(directory))), "instance-1", "prepare", "begin", "-"]
        bare, first, again = [], [], []
        with running_gate():
            for _ in range(RUNS):
                ledger.save(host.entry().becomes("clean", "for the benchmark", boot_id=paths.boot_id()))
                gate.settle(10)
                bare.append(seconds([PYTHON, "-c", "pass"]))
                first.append(seconds(command, domain_xml(ALICE, CARD)))
                hook.handle("instance-1", "release", domain_xml(ALICE, CARD))
                was_locked = host.is_locked()
                again.append(seconds(command, domain_xml(ALICE, CARD)))
                if (host.entry().state, was_locked, host.is_locked()) != ("assigned", True, False):
                    sys.exit("The hook did not hand the device over.")
    floor = statistics.median(bare) * 1000
    print(f"{len(addresses)} devices enrolled; medians of {RUNS}, taken in turn; bare Python takes {floor:.1f} ms")
    for what, times in (("hands a clean device over", first), ("unlocks a stopped tenant's", again)):
        ours = statistics.median(times) * 1000
        print(f"the hook, as it {what}: {ours:.1f} ms, {ours / floor:.1f} times (target: at most {TARGET})")


if __name__ == "__main__":
    main()
