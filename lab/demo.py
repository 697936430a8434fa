"""Tells the main job in plain words, and fails if anything that it says is not so."""

import re
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from lab import story
from lab.environment import Lab, run_lab
from lab.errors import LabError
from lab.guest import qemu
from lab.redfish.bluefield import BUNDLE_VERSION

INTRODUCTION = """\
From a powered-off server to a scrubbed, schedulable device.

Real:       Ansible, Placement, and a Debian host under QEMU with an IOMMU, vfio-pci and libvirt.
Simulated:  the BMCs of the server and of its two BlueField-3 cards.
Stand-ins:  two QEMU memory devices for accelerators, and a small script for Nova. It is not Nova."""


def say(text: str) -> None:
    print(text, flush=True)


def show(is_true: bool, claim: str) -> None:
    if not is_true:
        raise LabError(f"This should be so, and is not: {claim}")
    say(f"   ok  {claim}")


def _progress() -> Callable[[str], None]:
    task = ""

    def on_line(line: str) -> None:
        nonlocal task
        if play := re.match(r"PLAY \[(.*)\]", line):
            say(f"   {play[1]}")
        elif started := re.match(r"TASK \[.* : (.*)\]", line):
            task = started[1]
        elif line.startswith("changed:") and task:
            say(f"     changed: {task}")
            task = ""

    return on_line


def _cards_first(first: story.FirstRun) -> None:
    say("\n1. The cards come first. The simulator's own log:")
    for entry in first.events:
        details = " ".join(str(entry[key]) for key in ("version", "health") if key in entry)
        say(f"       {entry['time']:6.1f} s  {entry['part']:<6} {entry['event']}  {details}".rstrip())
    start = next(n for n, entry in enumerate(first.events) if entry["event"] in ("installer started", "os started"))
    ready = {
        entry["part"]
        for entry in first.events[:start]
        if entry["event"] == "running" and entry["version"] == BUNDLE_VERSION
    }
    show(ready == {"dpu0", "dpu1"}, "Both cards ran their new version before any OS started on their host.")


def _closed_until_scrubbed(first: story.FirstRun) -> None:
    say("\n2. The devices are passed through and registered.")
    for address in qemu.ACCELERATORS:
        show(first.drivers[address] == "vfio-pci", f"{address} is on vfio-pci.")
        show(first.parents.get(f"gpu01_{address}") == "gpu01", f"Placement has gpu01_{address}, a child of gpu01.")
        show(
            first.states[address] == ["closed", "open, zeroed"],
            "It was born closed, and opened only once it was zeroed.",
        )


def _tenants(lab: Lab) -> None:
    say(f"\n3. Tenant A gets {story.DEVICE}, and writes {story.SECRET.decode()} into its memory.")
    story.boot(lab, "tenant-a", story.SECRET)
    show(
        story.SECRET in qemu.memory_file(lab.directory, story.DEVICE).read_bytes(), "The file behind the device has it."
    )
    show(story.hard_reboot(lab, "tenant-a") == [story.SECRET] * 2, "After a hard reboot, A reads its secret back.")

    say("\n4. A is deleted. Tenant B asks libvirt for the device at once, going round Placement.")
    deletion = story.delete(lab, "tenant-a", intruder="tenant-b")
    reason = (deletion.refusal or "").partition("acme.accel: ")[2]
    show(bool(reason), f"libvirt refuses B: {reason}")
    show(
        deletion.states == ["closed", "open, zeroed"],
        "Placement offered no candidate until the service had scrubbed it.",
    )

    say("\n5. B gets the same device.")
    show(story.boot(lab, "tenant-b") == [bytes(16)] * 2, "B reads zeros where the secret was.")
    show(
        qemu.is_zeroed(lab.directory, story.DEVICE),
        f"All {qemu.MEMORY_MIB} MiB of the file behind the device are zero.",
    )


def _tell(lab: Lab) -> None:
    say("\nThe server is off, and its disk is empty.")
    say(f"$ ansible-playbook -i inventories/lab acme.accel.site {' '.join(story.FIRST_RUN)}")
    _, first = story.first_run(lab, on_line=_progress())
    _cards_first(first)
    _closed_until_scrubbed(first)
    _tenants(lab)
    say("\n6. The playbook runs again, with B still there.\n$ ansible-playbook -i inventories/lab acme.accel.site")
    show(story.run_site(lab, on_line=_progress()).recap()["changed"] == 0, "It reports changed=0.")


def main() -> None:
    say(INTRODUCTION)
    started = time.monotonic()
    directory = Path(tempfile.mkdtemp(prefix="accel-demo-"))
    try:
        with run_lab(directory) as lab:
            _tell(lab)
    except LabError as error:
        raise LabError(f"{error}\nThe lab is stopped. Its logs are in {directory}.") from error
    except KeyboardInterrupt:
        shutil.rmtree(directory)
        raise
    shutil.rmtree(directory)
    say(f"\nDone in {(time.monotonic() - started) / 60:.1f} minutes. `make lab-up` gives you a lab to play with.")
