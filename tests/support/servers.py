"""Calling bmc_server on a simulated server, and reading what it left."""

import time

from lab.redfish.boot import INSTALLER_URL
from lab.redfish.service import HangUpError
from tests.support.services import call

DISARMED = "Disabled"
EVERY_CONSENT = {"interrupt": "gpu01", "erase": "gpu01:os"}
REINSTALL = {"interrupt": "gpu01", "reinstall": "gpu01:os"}


def probe_of(machine):
    return {"host": "127.0.0.1", "port": machine.server.os.ssh_port}


def ensure(machine, **options):
    defaults = {"server": "gpu01", "image": INSTALLER_URL, "boot_timeout": 2, "install_timeout": 20}
    return call("bmc_server", **{**machine.bmcs["gpu01"], **defaults, "ready": probe_of(machine), **options})


def leftovers(machine):
    return machine.server.drive.image, machine.server.override.enabled


def events(machine):
    return [event for part, event in machine.world.events() if part == machine.server.name]


def starts_before_its_cards(machine):
    return [entry for entry in machine.world.journal if entry.get("health") == "Critical"]


def goes_away(server, at, after_acting=False, seconds=1):
    """The BMC hangs up for a while, from the first request for which `at(method, path)` holds."""
    answer, back = server.handle, []

    def handle(method, path, *rest):
        if not back and at(method, path):
            back.append(time.monotonic() + seconds)
            if after_acting:
                answer(method, path, *rest)
        if back and time.monotonic() < back[0]:
            raise HangUpError
        return answer(method, path, *rest)

    server.handle = handle
    return back
