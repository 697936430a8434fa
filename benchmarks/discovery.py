"""Times pci_info's work on a real host of 517 functions, against just listing them. Run it with `make bench`."""

import os
import statistics
import subprocess
import sys
import tempfile
import timeit

from lab.lspci import EIGHT_H100S, to_umockdev


def measure() -> None:
    import pyudev

    from ansible_collections.acme.accel.plugins.module_utils._host.pci.discovery import find_devices
    from ansible_collections.acme.accel.plugins.module_utils._host.pci.matching import Match

    def list_classes() -> list[bytes]:
        return [device.attributes.get("class") for device in pyudev.Context().list_devices(subsystem="pci")]

    floor = statistics.median(timeit.repeat(list_classes, number=1, repeat=7))
    ours = statistics.median(timeit.repeat(lambda: find_devices(Match(None)), number=1, repeat=7))
    print(f"{len(list_classes())} functions, {len(find_devices(Match(None))[0])} accelerators; medians of 7")
    print(f"listing with pyudev {floor:.3f} s, discovery with blockers {ours:.3f} s: {ours / floor:.1f} times")


def main() -> None:
    if "UMOCKDEV_DIR" in os.environ:
        measure()
        return
    if not EIGHT_H100S.exists():
        sys.exit("Set ACCEL_CAPTURES to the directory that holds the captures of real hardware.")
    with tempfile.NamedTemporaryFile("w") as recording:
        recording.write(to_umockdev(EIGHT_H100S.read_text()))
        recording.flush()
        sys.exit(
            subprocess.call(["umockdev-run", "-d", recording.name, "--", sys.executable, "-m", "benchmarks.discovery"])
        )


if __name__ == "__main__":
    main()
