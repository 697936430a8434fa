"""One device, with the real ledger, hook and keeper around it, and the truth about what is on it."""

import shutil
from contextlib import contextmanager

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import ledger
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from ansible_collections.acme.accel.plugins.module_utils._agent.methods import nvme
from ansible_collections.acme.accel.plugins.module_utils._host.libvirt import guests
from ansible_collections.acme.accel.plugins.module_utils.cloud.api import ConflictError
from ansible_collections.acme.accel.plugins.module_utils.cloud.placement import ONE_TIME_USE, Provider
from ansible_collections.acme.accel.plugins.module_utils.errors import AccelError
from tests.support.drives import SECTOR, fit
from tests.support.host import CARD, SECRET, imitate_host, option_rom

STRANGER = "ffffffff-0000-4000-8000-000000000000"


class Crash(BaseException):
    """As `kill -9` is: nothing in the product catches it."""


class OneProvider:
    """Placement's rules for one provider. tests/integration/test_keeper.py runs the keeper against the real one."""

    def __init__(self, step):
        self.uuid, self.generation, self.reserved, self.consumer = 0, 0, 1, None
        self.is_up = True
        self._step = step

    def reserve(self, reserved):
        self.reserved, self.generation = reserved, self.generation + 1

    def allocate(self, consumer):
        # Freeing an allocation, unlike making one, leaves the generation as it is.
        self.consumer, self.generation = consumer, self.generation + 1
        self.reserve(1)

    def _answer(self):
        self._step()
        if not self.is_up:
            raise AccelError("Placement cannot be asked", "Wait.")

    def find(self, name):
        self._answer()
        inventories = {"PGPU": {"total": 1, "reserved": self.reserved}}
        consumers = {self.consumer: {"PGPU": 1}} if self.consumer else {}
        return Provider(
            str(self.uuid), name, "root", self.generation, inventories, frozenset([ONE_TIME_USE]), consumers
        )

    def is_allocated(self, uuid):
        self._answer()
        return bool(self.consumer)

    def has_allocation_in_tree(self, consumer, root):
        self._answer()
        return consumer == self.consumer

    def set_closed(self, provider, closed):
        self._answer()
        if provider.version != f"{self.uuid}/{self.generation}":
            raise ConflictError("generation conflict", "Run again.")
        self.reserve(int(closed))
        self._step()


class World:
    def __init__(self, root, monkeypatch, owner, is_drive):
        self.host, self._monkeypatch, self.is_drive = imitate_host(root, monkeypatch), monkeypatch, is_drive
        self._steps_left, self._interruption = 0, None
        self.placement = OneProvider(self._step)
        self.drive = fit(self.host, monkeypatch, formats=True) if is_drive else None
        self.card = self.host.cards[CARD] if is_drive else self.host.add()
        self.card.memory, self._serial, self._version = bytearray(SECRET * 64), 0, 1
        self.swap_card()
        self.host.ask("enrolled", owner=owner, may_erase=True)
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

    def restart_service(self):
        self.keeper = Keeper(CARD, lambda: self.placement)

    def reboot(self):
        self.host.reboot()
        shutil.rmtree(paths.RUNTIME, ignore_errors=True)
        self.host.restart_libvirt()
        self.restart_service()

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
