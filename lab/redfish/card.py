"""What a server needs of a card, and the cards that install from an ISO."""

from abc import ABC, abstractmethod

from lab.redfish.boot import INSTALLER_URL, Drive, Override
from lab.redfish.service import Handler, Json
from lab.redfish.systems import ListeningPort
from lab.redfish.world import Sequence, World


class Card(ABC):
    name: str
    serial: str
    model: str
    running = False
    host_os_running = False

    @abstractmethod
    def power_on(self) -> None: ...

    @abstractmethod
    def power_off(self) -> None: ...

    @abstractmethod
    def restart(self) -> None: ...

    def hosted_documents(self) -> dict[str, Json]:
        """What the card adds to its server's BMC."""
        return {}

    def hosted_writes(self) -> dict[tuple[str, str], Handler]:
        return {}


class IsoCard(Card):
    """It reports no version. Its OS, once up, listens on a port."""

    world: World

    def set_up(self, override: Override, has_os: bool) -> None:
        self.override = override
        self.has_os = has_os
        self.drive = Drive()
        self.os = ListeningPort()
        self._boot = Sequence(self.world)

    def halt(self) -> None:
        self._boot.cancel()
        self.os.stop()
        self.running = False

    def restart(self) -> None:
        self.halt()
        self._boot.after(self.world.delays.card_boot, self._choose_boot_device)

    def _choose_boot_device(self) -> None:
        if self.override.use() == "Cd" and self.drive.image == INSTALLER_URL:
            self.has_os = False
            self.world.record(self.name, event="installer started")
            delays = self.world.delays
            self._boot.after(max(delays.card_install, delays.os_install), self._finish_install)
        elif self.has_os and not self.world.has_fault(self.name, "stuck_boot"):
            self.running = True
            self.os.start()
            self.world.record(self.name, event="running")

    def _finish_install(self) -> None:
        if self.drive.image:
            self.has_os = True
            self.world.record(self.name, event="installed")
            self.restart()
