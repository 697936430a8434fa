"""A server and its BMC, after a capture of an iDRAC 9 and public reports of what BMCs refuse."""

from typing import Protocol

from lab.redfish.bluefield import MODEL, BlueField
from lab.redfish.service import ROOT, Handler, Json, RedfishError, Service, choice, collection, link, only, resource
from lab.redfish.world import Sequence, World

SYSTEM = f"{ROOT}/Systems/System.Embedded.1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
MEDIA = f"{SYSTEM}/VirtualMedia/1"
INSERT = f"{MEDIA}/Actions/VirtualMedia.InsertMedia"
EJECT = f"{MEDIA}/Actions/VirtualMedia.EjectMedia"
CHASSIS = f"{ROOT}/Chassis/System.Embedded.1"
MANAGER = f"{ROOT}/Managers/iDRAC.Embedded.1"
RESET_TYPES = ["On", "ForceOff", "ForceRestart", "GracefulShutdown", "PowerCycle"]
BOOT_TARGETS = ["None", "Pxe", "Cd", "Hdd", "BiosSetup"]

INSTALLER_URL = "https://images.example.org/compute.iso"


class OperatingSystem(Protocol):
    """What runs when the server boots from an installed disk."""

    ssh_port: int

    def start(self) -> None: ...

    def stop(self) -> None: ...

    def erase(self) -> None: ...


class Server(Service):
    root_properties = {"Vendor": "Lab", "Product": "Simulated server BMC"}  # noqa: RUF012

    def __init__(self, world: World, name: str, cards: list[BlueField], os: OperatingSystem) -> None:
        super().__init__(world, name)
        self.cards = cards
        self.os = os
        self.has_os = False
        self.power = "Off"
        self.progress = "None"
        self.health = "OK"
        self.media: str | None = None
        self.override = {"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None"}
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
        self.progress, self.health = "MemoryInitializationStarted", "OK"
        self._boot.after(self.world.delays.post, self._choose_boot_device)

    def _choose_boot_device(self) -> None:
        enabled, target = self.override["BootSourceOverrideEnabled"], self.override["BootSourceOverrideTarget"]
        if enabled == "Once":
            self.override = {"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None"}
        if enabled == "Disabled" or self.faulty("ignore_override"):
            target = "None"

        if target == "BiosSetup":
            self.progress = "SetupEntered"
            self.world.record(self.name, event="in setup")
        elif target == "Cd" and self.media == INSTALLER_URL:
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
        if self.media == INSTALLER_URL:
            self.has_os = True
            self.world.record(self.name, event="installed")
            self._post()

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", RESET): self._reset,
            ("PATCH", SYSTEM): self._set_override,
            ("POST", INSERT): self._insert,
            ("POST", EJECT): self._eject,
        }

    def _reset(self, body: Json) -> None:
        kind = choice(body, "ResetType", RESET_TYPES)
        if (kind == "On") != (self.power == "Off"):
            raise RedfishError(409, "ActionNotSupported", f"Server is already powered {self.power.upper()}.")
        if kind == "ForceRestart":
            self.world.record(self.name, event="reset")
            if self.faulty("reset_restarts_cards"):
                for card in self.cards:
                    card.restart()
            self._post()
            return
        if kind == "GracefulShutdown" and (self.progress != "OSRunning" or self.faulty("ignore_shutdown")):
            return
        if kind != "On":
            self.power_off()
        if kind in ("On", "PowerCycle"):
            self.power_on()

    def _set_override(self, body: Json) -> None:
        only(body, "Boot")
        only(body.get("Boot", {}), *self.override)
        wanted = self.override | body.get("Boot", {})
        choice(wanted, "BootSourceOverrideTarget", BOOT_TARGETS)
        choice(wanted, "BootSourceOverrideEnabled", ["Disabled", "Once", "Continuous"])
        self.override = wanted

    def _insert(self, body: Json) -> None:
        only(body, "Image", "Inserted", "WriteProtected")
        if self.media:
            raise RedfishError(500, "GeneralError", "VRM0012: The Virtual Media image server is already connected.")
        if body.get("Image") != INSTALLER_URL:
            raise RedfishError(400, "ResourceMissingAtURI", "RAC0720: Unable to locate the ISO or IMG image file.")
        self.media = body["Image"]

    def _eject(self, body: Json) -> None:
        only(body)
        if not self.media:
            raise RedfishError(500, "GeneralError", "VRM0009: No Virtual Media devices are currently connected.")
        self.media = None

    def documents(self) -> dict[str, Json]:
        slots = {} if self.faulty("hide_cards") else dict(enumerate(self.cards, start=23))
        devices = {f"{CHASSIS}/PCIeDevices/{bus}-0": card for bus, card in slots.items()}
        documents = {
            **collection(f"{ROOT}/Systems", "ComputerSystem", [SYSTEM]),
            **resource(
                SYSTEM,
                "ComputerSystem.v1_20_1",
                SystemType="Physical",
                Manufacturer="Lab",
                Model="Simulated server",
                SerialNumber=self.name.upper(),
                PowerState=self.power,
                Status={"State": "Enabled" if self.power == "On" else "StandbyOffline", "Health": self.health},
                Boot=self.override | {"BootSourceOverrideTarget@Redfish.AllowableValues": BOOT_TARGETS},
                Actions={"#ComputerSystem.Reset": {"target": RESET, "ResetType@Redfish.AllowableValues": RESET_TYPES}},
                PCIeDevices=[link(path) for path in devices],
                VirtualMedia=link(f"{SYSTEM}/VirtualMedia"),
                Links={"Chassis": [link(CHASSIS)], "ManagedBy": [link(MANAGER)]},
                **({} if self.faulty("no_boot_progress") else {"BootProgress": {"LastState": self.progress}}),
            ),
            **collection(f"{SYSTEM}/VirtualMedia", "VirtualMedia", [MEDIA]),
            **resource(
                MEDIA,
                "VirtualMedia.v1_6_1",
                MediaTypes=["CD", "DVD", "USBStick"],
                Image=self.media,
                Inserted=bool(self.media),
                Actions={
                    "#VirtualMedia.InsertMedia": {"target": INSERT},
                    "#VirtualMedia.EjectMedia": {"target": EJECT},
                },
            ),
            **collection(f"{ROOT}/Managers", "Manager", [MANAGER]),
            **resource(MANAGER, "Manager.v1_17_0", ManagerType="BMC"),
            **collection(f"{ROOT}/Chassis", "Chassis", [CHASSIS]),
            **resource(CHASSIS, "Chassis.v1_23_0", ChassisType="RackMount", PCIeDevices=link(f"{CHASSIS}/PCIeDevices")),
            **collection(f"{CHASSIS}/PCIeDevices", "PCIeDevice", devices),
        }
        for path, card in devices.items():
            # An iDRAC pads serial numbers with spaces.
            documents |= resource(
                path,
                "PCIeDevice.v1_11_1",
                Model=MODEL,
                SerialNumber=card.serial.ljust(29),
                FirmwareVersion="32.41.1000",
            )
        return documents
