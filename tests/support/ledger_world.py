"""One device, with the real ledger, hook and keeper around it, and the truth about what is on it."""

import hashlib
import itertools
import shutil
import time
from contextlib import contextmanager
from uuid import uuid4

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import ledger
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import nvme
from ansible_collections.acme.accel.plugins.module_utils._agent.report import report
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt import guests
from ansible_collections.acme.accel.plugins.module_utils.cloud import baselines
from ansible_collections.acme.accel.plugins.module_utils.cloud.api import ConflictError
from ansible_collections.acme.accel.plugins.module_utils.cloud.placement import ONE_TIME_USE, Provider
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import SECTOR, fit
from tests.support.host import CARD, SECRET, imitate_host, option_rom

AUDIO = "0000:01:00.1"
STRANGER = "ffffffff-0000-4000-8000-000000000000"


class Crash(BaseException):
    """As `kill -9` is: nothing in the product catches it."""


class Providers:
    """Placement's rules for a host's providers. tests/integration/test_keeper.py has the real one."""

    def __init__(self, step=lambda: None, addresses=(CARD,)):
        self.is_up = True
        self._step = step
        self.of = {address: OneProvider(address) for address in addresses}

    def _answer(self, uuid=None):
        self._step()
        if not self.is_up:
            raise AccelError("Placement cannot be asked", "Wait.")
        return next((each for each in self.of.values() if each.uuid == uuid), None)

    def search(self, name=None, in_tree=None, uuid=None, member_of=None):
        provider = self._answer(uuid)
        if member_of:
            return [provider.summary] if provider and member_of in provider.aggregates else []
        root = {"uuid": "root", "name": "gpu01", "generation": 0, "root_provider_uuid": "root"}
        return [root] if name else [root, *(each.summary for each in self.of.values())]

    def read(self, summary):
        found = self._answer(summary["uuid"])
        inventories = {"PGPU": {"total": 1, "reserved": found.reserved, "step_size": found.step_size}}
        consumers = {found.consumer: {"PGPU": 1}} if found.consumer else {}
        traits = frozenset([ONE_TIME_USE])
        return Provider(found.uuid, summary["name"], "root", found.generation, inventories, traits, consumers)

    def is_allocated(self, uuid):
        return bool(self._answer(uuid).consumer)

    def allocations_of(self, consumer):
        self._answer()
        return {"allocations": {each.uuid: {} for each in self.of.values() if each.consumer == consumer}}

    def call(self, method, path):
        provider = self._answer(path.split("/")[2])
        return {"aggregates": provider.aggregates, "resource_provider_generation": provider.generation}

    def put(self, uuid, generation, part, value):
        provider = self._answer(uuid)
        if provider is None or generation != provider.generation:
            raise ConflictError("generation conflict", "Run again.")
        if part == "aggregates":
            provider.aggregates, provider.generation = value, generation + 1
        else:
            provider.step_size = value["PGPU"]["step_size"]
            provider.reserve(value["PGPU"]["reserved"])
        self._step()


class OneProvider:
    def __init__(self, address):
        self._name, self.consumer = f"gpu01_{address}", None
        self.make_anew()
        self.reserved = 1

    def make_anew(self):
        self.uuid, self.generation, self.reserved, self.step_size, self.aggregates = str(uuid4()), 0, 0, 1, []

    @property
    def summary(self):
        return {"uuid": self.uuid, "name": self._name, "generation": self.generation, "root_provider_uuid": "root"}

    @property
    def is_schedulable(self):
        return not (self.reserved or self.consumer) and self.step_size == 1

    def reserve(self, reserved):
        self.reserved, self.generation = reserved, self.generation + 1

    def allocate(self, consumer):
        # Freeing an allocation, unlike making one, leaves the generation as it is.
        self.consumer, self.generation = consumer, self.generation + 1
        self.reserve(1)


class Clock:
    """It stands still but for a microsecond at each reading, so that a busy machine changes no result."""

    def __init__(self, monkeypatch):
        self._skipped, start, readings = 0, time.monotonic(), itertools.count()
        monkeypatch.setattr(time, "monotonic", lambda: start + self._skipped + next(readings) / 1e6)
        monkeypatch.setattr(time, "sleep", self.skip)

    def skip(self, seconds):
        self._skipped += seconds


class World:
    def __init__(self, root, monkeypatch, owner, is_drive):
        self.host, self._monkeypatch, self.is_drive = imitate_host(root, monkeypatch), monkeypatch, is_drive
        self._steps_left, self._interruption = 0, None
        self.placement, self.clock = Providers(self._step), Clock(monkeypatch)
        self.provider, self._owner = self.placement.of[CARD], owner
        self.drive = fit(self.host, monkeypatch, formats=True) if is_drive else None
        self.card = self.host.cards[CARD] if is_drive else self.host.add()
        self.host.add(AUDIO, pci_class="0403", group=10)
        self.card.memory, self._serial, self._version = bytearray(SECRET * 64), 0, 1
        self.swap_card()
        self.host.ask("enrolled", owner=owner, may_erase=True)
        self.host.start_gate()
        monkeypatch.setattr(nvme, "SAMPLES", 2)
        for subject, name in [(ledger, "save"), (guests, "list_guests"), (self.card, "reset"), (self.card, "read_rom")]:
            self._make_a_step(subject, name)
        self._make_a_step(*((self.drive, "io") if is_drive else (self.card, "map")))
        self.restart_service()

    def _make_a_step(self, subject, name):
        real = getattr(subject, name)

        def stepping(*arguments, **options):
            self._step()
            return real(*arguments, **options)

        self._monkeypatch.setattr(subject, name, stepping)

    def _step(self):
        self._steps_left -= 1
        if self._steps_left == 0:
            self._interruption()

    @contextmanager
    def interrupted(self, step, interruption):
        """`interruption` happens just before the service's `step`th act on the ledger, Placement or the device."""
        self._steps_left, self._interruption = step, interruption
        try:
            yield
        except Crash:
            self.restart_service()
        finally:
            self._steps_left = 0

    @contextmanager
    def interrupted_in_scrub(self):
        def crash():
            raise Crash

        self.card.during_scrub = crash
        with self.interrupted(0, None):
            yield
        self.card.during_scrub = lambda: None

    def restart_service(self):
        self.keeper = Keeper(CARD, lambda: self.placement)

    def reboot(self):
        self.host.stop_gate()
        self.host.reboot()
        shutil.rmtree(paths.RUNTIME, ignore_errors=True)
        self.host.restart_libvirt()
        self.host.start_gate()
        self.restart_service()

    def keep_baseline(self):
        """As `protect` does, once the device has opened."""
        (device,) = report(0)
        if device["firmware_trusted"] and self.placement.is_up:
            baselines.keep(self.placement, self.provider.uuid, device["baseline"])

    def reinstall(self):
        shutil.rmtree(paths.LEDGER.parent)
        shutil.rmtree(paths.MANAGED)
        self.reboot()
        self.host.ask("enrolled", owner=self._owner, may_erase=True, was_used=True)
        self.host.glance()

    @property
    def firmware_version(self):
        return str(self.drive.slots[1]) if self.is_drive else hashlib.sha256(self.card.rom).hexdigest()

    def write(self, tenant):
        if self.is_drive:
            self.drive.media[500] = (SECRET + tenant.encode()).ljust(SECTOR)
        else:
            self.card.memory[:52] = SECRET + tenant.encode()

    @property
    def data_of(self):
        found = self.drive.media[500] if self.is_drive else bytes(self.card.memory)
        return found[16:52].decode() if found.startswith(SECRET) else None

    def change_firmware(self):
        self._version += 1
        if self.is_drive:
            self.drive.slots = {1: str(self._version)}
        else:
            self.card.rom = option_rom(bytes([self._version]))

    def swap_card(self):
        self._serial += 1
        self.host.set_serial(CARD, self._serial)
        self.write(STRANGER)
