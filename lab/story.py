"""The main job, step by step. Each step acts and returns what it saw; the demo tells it, and the tests assert on it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lab.environment import Lab
from lab.errors import LabError
from lab.guest import qemu
from lab.playbooks import Run
from lab.processes import wait_until

DEVICE = qemu.ACCELERATORS[0]
SECRET = b"TENANT-A-SECRET!"
# The disk is known to be empty, so there is no need to give it long to boot.
FIRST_RUN = ("-e", "accel_erase=gpu01:os", "-e", "accel_boot_timeout=20")


def is_offered(lab: Lab, address: str) -> bool | None:
    """Whether the scheduler could choose the device. None if it has no provider."""
    provider = lab.placement.find(f"gpu01_{address}")
    classes = lab.placement.get(provider, "inventories") if provider else {}
    if not classes:
        return None
    return any(provider in lab.placement.candidates(name) for name in classes)


def await_offered(lab: Lab, address: str) -> None:
    wait_until(lambda: is_offered(lab, address), f"{address} to open", timeout=240, interval=0.5)


@contextmanager
def watch(lab: Lab, addresses: list[str]) -> Iterator[dict[str, list[str]]]:
    """Record, from outside the guest, each change in how Placement and the devices' memory stand."""
    seen: dict[str, list[str]] = {address: [] for address in addresses}
    done = threading.Event()

    def sample() -> None:
        for address, states in seen.items():
            offered = is_offered(lab, address)
            if offered is not None:
                state = (
                    ("open, zeroed" if qemu.is_zeroed(lab.directory, address) else "OPEN, DIRTY")
                    if offered
                    else "closed"
                )
                if states[-1:] != [state]:
                    states.append(state)

    def keep_sampling() -> None:
        while not done.wait(0.5):
            sample()

    sample()
    watcher = threading.Thread(target=keep_sampling, daemon=True)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()
    sample()


def run_site(lab: Lab, *arguments: str, on_line: Callable[[str], None] | None = None) -> Run:
    run = lab.playbook("site", *arguments, on_line=on_line)
    if run.status:
        raise LabError("The playbook failed:\n" + "\n".join(run.output.splitlines()[-40:]))
    return run


@dataclass
class FirstRun:
    events: list[dict[str, object]]
    drivers: dict[str, str]
    parents: dict[str, str]
    states: dict[str, list[str]]


def first_run(lab: Lab, *arguments: str, on_line: Callable[[str], None] | None = None) -> tuple[Run, FirstRun]:
    with watch(lab, qemu.ACCELERATORS) as states:
        run = run_site(lab, *FIRST_RUN, *arguments, on_line=on_line)
    providers = {each["uuid"]: each for each in lab.placement.call("GET", "/resource_providers")["resource_providers"]}
    return run, FirstRun(
        events=[entry for entry in lab.machine.world.journal if "event" in entry],
        drivers={address: driver_of(lab, address) for address in qemu.ACCELERATORS},
        parents={
            each["name"]: providers[each["parent_provider_uuid"]]["name"]
            for each in providers.values()
            if each["parent_provider_uuid"]
        },
        states=states,
    )


def driver_of(lab: Lab, address: str) -> str:
    return lab.guest.shell.run(f'basename "$(readlink /sys/bus/pci/devices/{address}/driver)"')


def boot(lab: Lab, tenant: str, secret: bytes = b"", address: str = DEVICE) -> list[bytes]:
    return lab.guest.shell.start_tenant("boot", tenant, "--address", address, "--secret", secret.decode())


def hard_reboot(lab: Lab, tenant: str) -> list[bytes]:
    return lab.guest.shell.start_tenant("hard-reboot", tenant)


def force(lab: Lab, tenant: str, address: str = DEVICE) -> str | None:
    """Ask libvirt for the device directly, past Placement. Return its refusal."""
    done = lab.guest.shell.attempt(f"nova force {tenant} --address {address}")
    return done.stderr.strip() if done.returncode else None


@dataclass
class Deletion:
    refusal: str | None
    states: list[str]


def delete(lab: Lab, tenant: str, intruder: str) -> Deletion:
    """Nova removes the domain, then its allocation. The intruder tries between the two, before any scrub."""
    with watch(lab, [DEVICE]) as states:
        lab.guest.shell.run(f"nova destroy {tenant}")
        refusal = force(lab, intruder)
        lab.guest.shell.run(f"nova deallocate {tenant}")
        await_offered(lab, DEVICE)
    return Deletion(refusal, states[DEVICE])
