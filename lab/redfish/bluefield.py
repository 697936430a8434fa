"""A BlueField and its own BMC, after a capture of a BlueField-3, and NVIDIA's documentation and clients."""

from lab.redfish.card import Card
from lab.redfish.service import (
    ROOT,
    Handler,
    Json,
    RedfishError,
    Reply,
    Service,
    choice,
    collection,
    link,
    only,
    resource,
)
from lab.redfish.tasks import TASK_SERVICE, Tasks
from lab.redfish.world import Sequence, World

SYSTEM = f"{ROOT}/Systems/Bluefield"
SYSTEM_OEM = f"{SYSTEM}/Oem/Nvidia"
HOST_RSHIM = f"{SYSTEM_OEM}/Actions/HostRshim.Set"
SET_MODE = f"{SYSTEM_OEM}/Actions/Mode.Set"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
BIOS = f"{SYSTEM}/Bios"
MANAGER = f"{ROOT}/Managers/Bluefield_BMC"
MANAGER_OEM = f"{MANAGER}/Oem/Nvidia"
CHASSIS = f"{ROOT}/Chassis/Card1"
UPDATES = f"{ROOT}/UpdateService"
SIMPLE_UPDATE = f"{UPDATES}/Actions/UpdateService.SimpleUpdate"
FIRMWARE = f"{UPDATES}/FirmwareInventory"
MODES = ["DpuMode", "NicMode"]
PROTOCOLS = ["SCP", "HTTP", "HTTPS"]

FACTORY_VERSION = "DOCA_2.2.0_BSP_4.2.0_Ubuntu_22.04-1.20230711.dev"
BUNDLE_VERSION = "bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod"
BUNDLE_URL = "http://images.example.org/bf-bundle-2.9.0.bfb"
# Nothing is downloaded: a known URL stands for its bundle, and any other fails as a missing file would.
BUNDLES = {BUNDLE_URL: BUNDLE_VERSION, "http://images.example.org/doca-2.2.0.bfb": FACTORY_VERSION}
NIC_FIRMWARE = {FACTORY_VERSION: "32.38.1002", BUNDLE_VERSION: "32.43.1008"}


class BlueField(Service, Card):
    model = "BlueField-3 SmartNIC Main Card"
    # OpenBMC checks an ETag, but does not ask for one.
    wants_etag = False
    root_properties = {  # noqa: RUF012
        "Vendor": "Nvidia",
        "Product": "Nvidia-BMCMezz",
        "ProtocolFeaturesSupported": {"ExpandQuery": {"NoLinks": True, "Levels": True, "MaxLevels": 6}},
        "UpdateService": link(UPDATES),
        "Tasks": link(TASK_SERVICE),
    }

    def __init__(self, world: World, name: str, serial: str, installed: str = FACTORY_VERSION) -> None:
        super().__init__(world, name)
        self.serial = serial
        self.installed = installed
        self.nic_firmware = self._flashed_nic_firmware = NIC_FIRMWARE[FACTORY_VERSION]
        self.mode = self._next_mode = "DpuMode"
        self.tasks = Tasks(self)
        self._restarts_due = 0
        self._progress = "BootRom"
        self._reported_version = ""
        self._host_rshim = self._next_host_rshim = "Enabled"
        self._bmc_rshim = False
        self._arm, self._rshim, self._sampler = Sequence(world), Sequence(world), Sequence(world)
        self.stop_bmc()

    def power_on(self) -> None:
        if self._restarts_due:
            self._next_mode, self._restarts_due = self.mode, 0
        self.mode, self._host_rshim = self._next_mode, self._next_host_rshim
        self.nic_firmware = self._flashed_nic_firmware
        self.restart_bmc()
        self.restart()

    def power_off(self) -> None:
        for sequence in (self._arm, self._rshim, self._sampler):
            sequence.cancel()
        self.stop_bmc()
        self.running = False
        self._reported_version = ""
        self.tasks.listed.clear()

    def restart(self) -> None:
        self.running = False
        self._progress = "BootRom"
        self._arm.after(self.world.delays.card_boot, self._finish_boot)

    def _finish_boot(self) -> None:
        self._sampler.cancel()
        self._progress = "UEFI"
        self._restarts_due = max(0, self._restarts_due - 1)
        # The BMC learns the version from the card's OS, so it has none before that runs, and none in NIC mode.
        if self.mode == "NicMode":
            self.running = True
            self.world.record(self.name, event="running", version="NIC mode")
        elif self.installed and not self.faulty("stuck_boot"):
            self.running, self._progress, self._reported_version = True, "OsIsRunning", self.installed
            self.world.record(self.name, event="running", version=self.installed)

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", HOST_RSHIM): self._set_host_rshim,
            ("POST", SET_MODE): lambda body: self.ask_for_mode(choice(body, "Mode", MODES)),
            ("POST", RESET): self._reset,
            ("PATCH", MANAGER_OEM): self._set_bmc_rshim,
            ("POST", SIMPLE_UPDATE): self._start_update,
        }

    def ask_for_mode(self, mode: str) -> None:
        # It takes two restarts of the Arm cores, and then a power cycle.
        self._next_mode, self._restarts_due = mode, 2

    def _reset(self, body: Json) -> None:
        choice(body, "ResetType", ["GracefulRestart", "ForceRestart"])
        self.restart()

    def _set_host_rshim(self, body: Json) -> None:
        # It takes effect at a power cycle: NVIDIA's manual of mlxprivhost.
        self._next_host_rshim = choice(body, "HostRshim", ["Enabled", "Disabled"])

    def _set_bmc_rshim(self, body: Json) -> Reply:
        wanted = choice(body.get("BmcRShim", {}), "BmcRShimEnabled", [True, False])
        # One side has it at a time, and dpu-update asks only that the host's driver be stopped.
        held_by_host = (self._host_rshim == "Enabled" and self.host_os_running) or self.faulty("rshim_held")
        if not (wanted and held_by_host):
            self._rshim.after(self.world.delays.rshim, lambda: setattr(self, "_bmc_rshim", wanted))
        return Reply(200, {})

    def _start_update(self, body: Json) -> Reply:
        only(body, "TransferProtocol", "ImageURI", "Targets", "Username")
        protocol = choice(body, "TransferProtocol", PROTOCOLS)
        choice(body, "Targets", [[f"{FIRMWARE}/DPU_OS".lstrip("/")]])
        self.tasks.refuse_if_busy()
        if not self._bmc_rshim:
            raise RedfishError(400, "ActionNotSupported", "The target file /dev/rshim0/boot does not exist.")

        task = self.tasks.start(SIMPLE_UPDATE, body)
        version = BUNDLES.get(f"{protocol.lower()}://{body.get('ImageURI')}")
        self._arm.after(self.world.delays.transfer, lambda: self.finish_transfer(task, version))
        return self.tasks.accepted(task)

    def finish_transfer(self, task: Json, version: str | None) -> None:
        if not self.tasks.end(task, version is not None) or version is None:
            if not self.running:
                self.restart()
            return

        def finish_install() -> None:
            self.installed, self._flashed_nic_firmware = version, NIC_FIRMWARE[version]
            # The installer tries a live reset, and otherwise only logs the need: bfb-build, install.env/nic-fw.
            if not self.faulty("no_live_reset"):
                self.nic_firmware = self._flashed_nic_firmware
            self.world.record(self.name, event="installed", version=version)
            self._sampler.cancel()
            self.restart()

        # The task ends when the bundle is transferred. The BMC goes on showing the old OS until its next sample.
        self.running, self.installed = False, ""
        self._sampler.after(self.world.delays.stale_progress, lambda: setattr(self, "_progress", "OsStarting"))
        self._arm.after(self.world.delays.card_install, finish_install)

    def documents(self) -> dict[str, Json]:
        firmware = {"DPU_OS": self._reported_version, "DPU_NIC": self.nic_firmware, "BMC_Firmware": "BF-24.10-10"}
        simple_update = {"target": SIMPLE_UPDATE, "TransferProtocol@Redfish.AllowableValues": PROTOCOLS}
        documents = {
            **collection(f"{ROOT}/Systems", "ComputerSystem", [SYSTEM]),
            **resource(
                SYSTEM,
                "ComputerSystem.v1_22_0",
                SystemType="Physical",
                Model=self.model,
                SerialNumber=self.serial,
                PowerState="On",
                Status={"State": "Enabled", "Health": "Critical" if self.faulty("unhealthy") else "OK"},
                BootProgress={"LastState": "OEM", "OemLastState": self._progress},
                LastResetTime="1970-01-01T00:00:00+00:00",
                Links={"ManagedBy": [link(MANAGER)]},
                Bios=link(BIOS),
                Actions={"#ComputerSystem.Reset": {"target": RESET}},
                Oem={"Nvidia": link(SYSTEM_OEM)},
            ),
            **collection(f"{ROOT}/Managers", "Manager", [MANAGER]),
            **resource(MANAGER, "Manager.v1_14_0", FirmwareVersion="BF-24.10-10", Oem={"Nvidia": link(MANAGER_OEM)}),
            MANAGER_OEM: {"BmcRShim": {"BmcRShimEnabled": self._bmc_rshim}},
            SYSTEM_OEM: {
                "@odata.id": SYSTEM_OEM,
                "Mode": self.mode,
                "HostRshim": self._host_rshim,
                "Actions": {"#HostRshim.Set": {"target": HOST_RSHIM}, "#Mode.Set": {"target": SET_MODE}},
            },
            **collection(f"{ROOT}/Chassis", "Chassis", [CHASSIS]),
            **resource(CHASSIS, "Chassis.v1_22_0", ChassisType="Card", Model=self.model, SerialNumber=self.serial),
            **resource(
                UPDATES,
                "UpdateService.v1_11_0",
                FirmwareInventory=link(FIRMWARE),
                Actions={"#UpdateService.SimpleUpdate": simple_update},
            ),
            **collection(FIRMWARE, "SoftwareInventory", [f"{FIRMWARE}/{name}" for name in firmware]),
            **resource(
                BIOS,
                "Bios.v1_2_0",
                Attributes={} if self.faulty("old_uefi") else {"NicMode": self.mode},
                **{"@Redfish.Settings": {"SettingsObject": link(f"{BIOS}/Settings")}},
            ),
            **resource(f"{BIOS}/Settings", "Bios.v1_2_0"),
            **self.tasks.documents(),
        }
        for name, version in firmware.items():
            documents |= resource(f"{FIRMWARE}/{name}", "SoftwareInventory.v1_4_0", Version=version, Updateable=True)
        return documents


class BlueField2(BlueField):
    """Its mode is a BIOS setting, and it has no switch for the host's rshim."""

    model = "BlueField-2 SmartNIC Main Card"
    # No capture shows that its BMC expands collections.
    root_properties = {**BlueField.root_properties, "ProtocolFeaturesSupported": {}}  # noqa: RUF012

    def __init__(self, world: World, name: str, serial: str) -> None:
        super().__init__(world, name, serial)
        self._host_rshim = self._next_host_rshim = "Disabled"

    def _set_bios(self, body: Json) -> None:
        self.ask_for_mode(choice(body.get("Attributes", {}), "NicMode", [] if self.faulty("old_uefi") else MODES))

    def writes(self) -> dict[tuple[str, str], Handler]:
        common = {key: handler for key, handler in super().writes().items() if not key[1].startswith(SYSTEM_OEM)}
        return {**common, ("PATCH", f"{BIOS}/Settings"): self._set_bios}

    def documents(self) -> dict[str, Json]:
        return {**super().documents(), SYSTEM_OEM: link(SYSTEM_OEM)}
