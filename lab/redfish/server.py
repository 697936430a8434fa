"""A server and its BMC, after a capture of an iDRAC 9 and public reports of what BMCs refuse."""

from lab.redfish.boot import INSTALLER_URL, Drive, Override
from lab.redfish.card import Card
from lab.redfish.firmware import INVENTORY, UPDATES, Firmware
from lab.redfish.service import ROOT, Handler, Json, RedfishError, Service, choice, collection, link, resource
from lab.redfish.standard_dpu import HOST_CHASSIS as CHASSIS
from lab.redfish.standard_dpu import HOST_MANAGER as MANAGER
from lab.redfish.systems import OperatingSystem
from lab.redfish.tasks import TASK_SERVICE
from lab.redfish.world import Sequence, World

SYSTEM = f"{ROOT}/Systems/System.Embedded.1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
MANAGER_RESET = f"{MANAGER}/Actions/Manager.Reset"
RESET_TYPES = ["On", "ForceOff", "ForceRestart", "GracefulShutdown", "PowerCycle"]


class Server(Service):
    root_properties = {  # noqa: RUF012
        "Vendor": "Lab",
        "Product": "Simulated server BMC",
        "ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": True, "Levels": True, "MaxLevels": 1}},
        "UpdateService": link(UPDATES),
        "Tasks": link(TASK_SERVICE),
    }
    reset_types = RESET_TYPES
    cd_target = "Cd"

    def __init__(self, world: World, name: str, cards: list[Card], os: OperatingSystem) -> None:
        super().__init__(world, name)
        self.cards = cards
        self.os = os
        self.has_os = False
        self.power = "Off"
        self.progress = "None"
        self.health = "OK"
        self.drive = Drive()
        self.override = Override(self.faulty, ["None", "Pxe", "Cd", "Hdd", "BiosSetup"])
        self.firmware = Firmware(self)
        self._boot = Sequence(world)

    def power_on(self) -> None:
        self.power = "On"
        self.world.record(self.name, event="power on")
        for card in self.cards:
            card.power_on()
        self._post()

    def power_off(self) -> None:
        self._halt()
        self.power, self.progress = "Off", "None"
        self.world.record(self.name, event="power off")
        for card in self.cards:
            card.power_off()

    def _halt(self) -> None:
        self._boot.cancel()
        self.os.stop()
        for card in self.cards:
            card.host_os_running = False

    def _post(self) -> None:
        self._halt()
        self.firmware.start_with_server()
        self.progress, self.health = "MemoryInitializationStarted", "OK"
        self._boot.after(self.world.delays.post, self._choose_boot_device)

    def _choose_boot_device(self) -> None:
        target = self.override.use()
        if target == "BiosSetup":
            self.progress = "SetupEntered"
            self.world.record(self.name, event="in setup")
        elif target == self.cd_target and self.drive.image == INSTALLER_URL:
            self._start("installer started")
            self.has_os = False
            self.os.erase()
            self._boot.after(self.world.delays.os_install, self._finish_install)
        elif self.has_os:
            self._start("os started")
            if self.health == "OK" and not self.faulty("no_network"):
                self.os.start()
        else:
            self.progress = "SystemHardwareInitializationComplete"
            self.world.record(self.name, event="no boot device")

    def _start(self, event: str) -> None:
        # The cards carry the host's network: a host that starts first gives up on DHCP, and stays without.
        self.health = "OK" if all(card.running for card in self.cards) else "Critical"
        self.progress = "OSRunning"
        for card in self.cards:
            card.host_os_running = True
        self.world.record(self.name, event=event, health=self.health)

    def _finish_install(self) -> None:
        if self.drive.image == INSTALLER_URL:
            self.has_os = True
            self.world.record(self.name, event="installed")
            self._post()

    @property
    def _media(self) -> str:
        return f"{MANAGER}/VirtualMedia/CD" if self.faulty("media_under_manager") else f"{SYSTEM}/VirtualMedia/1"

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", RESET): self._reset,
            ("POST", MANAGER_RESET): self._reset_manager,
            ("PATCH", SYSTEM): self.override.patch,
            **self.drive.writes(self._media),
            **self.firmware.writes(),
            **{key: handler for card in self.cards for key, handler in card.hosted_writes().items()},
        }

    def _reset_manager(self, body: Json) -> None:
        choice(body, "ResetType", ["GracefulRestart"])
        self.firmware.restart_bmc()

    def _reset(self, body: Json) -> None:
        kind = choice(body, "ResetType", self.reset_types)
        if (kind == "On") != (self.power == "Off"):
            raise RedfishError(409, "ActionNotSupported", f"Server is already powered {self.power.upper()}.")
        if kind in ("ForceRestart", "GracefulRestart"):
            if kind == "ForceRestart" or self.progress != "OSRunning" or not self.faulty("ignore_shutdown"):
                self.restart(kind)
            return
        if kind == "GracefulShutdown" and (self.progress != "OSRunning" or self.faulty("ignore_shutdown")):
            return
        if kind != "On":
            self.power_off()
        if kind in ("On", "PowerCycle"):
            self.power_on()

    def restart(self, kind: str) -> None:
        self.world.record(self.name, event="reset")
        if self.restarts_cards(kind):
            for card in self.cards:
                card.restart()
        self._post()

    def restarts_cards(self, kind: str) -> bool:
        return self.faulty("reset_restarts_cards")

    def documents(self) -> dict[str, Json]:
        hosted = {path: each for card in self.cards for path, each in card.hosted_documents().items()}
        slots = enumerate([] if self.faulty("hide_cards") else self.cards, start=23)
        devices = {f"{CHASSIS}/PCIeDevices/{bus}-0": card for bus, card in slots if not card.hosted_documents()}

        def with_hosted(own: str) -> list[str]:
            return [own, *(path for path in hosted if path.rpartition("/")[0] == own.rpartition("/")[0])]

        documents = {
            **collection(f"{ROOT}/Systems", "ComputerSystem", with_hosted(SYSTEM)),
            **resource(
                SYSTEM,
                "ComputerSystem.v1_20_1",
                SystemType="Physical",
                Manufacturer="Lab",
                Model="Simulated server",
                SerialNumber=self.name.upper(),
                PowerState=self.power,
                Status={"State": "Enabled" if self.power == "On" else "StandbyOffline", "Health": self.health},
                Boot=self.override.document(),
                Actions={"#ComputerSystem.Reset": {"target": RESET, "ResetType@Redfish.AllowableValues": RESET_TYPES}},
                PCIeDevices=[link(path) for path in devices],
                Links={"Chassis": [link(CHASSIS)], "ManagedBy": [link(MANAGER)]},
                **({} if self.faulty("no_boot_progress") else {"BootProgress": {"LastState": self.progress}}),
            ),
            **self.drive.documents(self._media),
            **self.firmware.documents(),
            **hosted,
            **collection(f"{ROOT}/Managers", "Manager", [MANAGER]),
            **resource(
                MANAGER,
                "Manager.v1_17_0",
                ManagerType="BMC",
                Actions={"#Manager.Reset": {"target": MANAGER_RESET}},
                Links={"ActiveSoftwareImage": link(f"{INVENTORY}/BMC")},
            ),
            **collection(f"{ROOT}/Chassis", "Chassis", with_hosted(CHASSIS)),
            **resource(CHASSIS, "Chassis.v1_23_0", ChassisType="RackMount", PCIeDevices=link(f"{CHASSIS}/PCIeDevices")),
            **collection(f"{CHASSIS}/PCIeDevices", "PCIeDevice", devices),
        }
        drives = self._media.rpartition("/")[0]
        documents[drives.rpartition("/")[0]]["VirtualMedia"] = link(drives)
        for path, card in devices.items():
            # An iDRAC pads serial numbers with spaces.
            documents |= resource(
                path,
                "PCIeDevice.v1_11_1",
                Model=card.model,
                SerialNumber=card.serial.ljust(29),
                FirmwareVersion="32.41.1000",
            )
        return documents
