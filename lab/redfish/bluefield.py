"""A BlueField-3 and its own BMC, after a capture of BMC release 24.10 and NVIDIA's clients."""

import json
from datetime import UTC, datetime

from lab.redfish.service import (
    ROOT,
    Handler,
    HangUpError,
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
from lab.redfish.world import Sequence, World

SYSTEM = f"{ROOT}/Systems/Bluefield"
SYSTEM_OEM = f"{SYSTEM}/Oem/Nvidia"
HOST_RSHIM = f"{SYSTEM_OEM}/Actions/HostRshim.Set"
MANAGER = f"{ROOT}/Managers/Bluefield_BMC"
MANAGER_OEM = f"{MANAGER}/Oem/Nvidia"
CHASSIS = f"{ROOT}/Chassis/Card1"
UPDATES = f"{ROOT}/UpdateService"
SIMPLE_UPDATE = f"{UPDATES}/Actions/UpdateService.SimpleUpdate"
FIRMWARE = f"{UPDATES}/FirmwareInventory"
TASKS = f"{ROOT}/TaskService/Tasks"
MODEL = "BlueField-3 SmartNIC Main Card"
PROTOCOLS = ["SCP", "HTTP", "HTTPS"]

FACTORY_VERSION = "DOCA_2.2.0_BSP_4.2.0_Ubuntu_22.04-1.20230711.dev"
BUNDLE_VERSION = "bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod"
BUNDLE_URL = "http://images.example.org/bf-bundle-2.9.0.bfb"
# Nothing is downloaded: a known URL stands for its bundle, and any other fails as a missing file would.
BUNDLES = {BUNDLE_URL: BUNDLE_VERSION, "http://images.example.org/doca-2.2.0.bfb": FACTORY_VERSION}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class BlueField(Service):
    root_properties = {  # noqa: RUF012
        "Vendor": "Nvidia",
        "Product": "Nvidia-BMCMezz",
        "UpdateService": link(UPDATES),
        "Tasks": link(f"{ROOT}/TaskService"),
    }

    def __init__(self, world: World, name: str, serial: str, installed: str = FACTORY_VERSION) -> None:
        super().__init__(world, name)
        self.serial = serial
        self.installed = installed
        self.running = False
        self.host_os_running = False
        self.tasks: dict[str, Json] = {}
        self._bmc_up = False
        self._progress = "BootRom"
        self._reported_version = ""
        self._host_rshim = "Enabled"
        self._bmc_rshim = False
        self._arm, self._bmc, self._sampler = Sequence(world), Sequence(world), Sequence(world)

    def has_power(self) -> bool:
        return self._bmc_up

    def power_on(self) -> None:
        self._bmc.after(self.world.delays.card_bmc_boot, lambda: setattr(self, "_bmc_up", True))
        self.restart()

    def power_off(self) -> None:
        for sequence in (self._arm, self._bmc, self._sampler):
            sequence.cancel()
        self._bmc_up = self.running = False
        self._reported_version = ""
        self.sessions.clear()
        self.tasks.clear()

    def restart(self) -> None:
        self.running = False
        self._progress = "UEFI"
        self._arm.after(self.world.delays.card_boot, self._finish_boot)

    def _finish_boot(self) -> None:
        self._sampler.cancel()
        # The BMC learns the version from the card's OS, so it has none before that runs.
        if self.installed and not self.faulty("stuck_boot"):
            self.running, self._progress, self._reported_version = True, "OsIsRunning", self.installed
            self.world.record(self.name, event="running", version=self.installed)

    def check_precondition(self, given: str | None, current: str) -> None:
        # OpenBMC checks an ETag, but does not ask for one.
        super().check_precondition(given or "*", current)

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", HOST_RSHIM): self._set_host_rshim,
            ("PATCH", MANAGER_OEM): self._set_bmc_rshim,
            ("POST", SIMPLE_UPDATE): self._start_update,
        }

    def _set_host_rshim(self, body: Json) -> None:
        self._host_rshim = choice(body, "HostRshim", ["Enabled", "Disabled"])

    def _set_bmc_rshim(self, body: Json) -> Reply:
        wanted = choice(body.get("BmcRShim", {}), "BmcRShimEnabled", [True, False])
        # Disabling the host's side does not evict a driver that already runs there.
        held_by_host = self._host_rshim == "Enabled" or self.host_os_running or self.faulty("rshim_held")
        if not (wanted and held_by_host):
            self._bmc.after(self.world.delays.rshim, lambda: setattr(self, "_bmc_rshim", wanted))
        return Reply(200, {})

    def _start_update(self, body: Json) -> Reply:
        only(body, "TransferProtocol", "ImageURI", "Targets", "Username")
        protocol = choice(body, "TransferProtocol", PROTOCOLS)
        choice(body, "Targets", [[f"{FIRMWARE}/DPU_OS".lstrip("/")]])
        if any(task["TaskState"] == "Running" for task in self.tasks.values()):
            raise RedfishError(400, "ResourceInUse", "Another update is in progress")
        if not self._bmc_rshim:
            raise RedfishError(400, "ActionNotSupported", "The target file /dev/rshim0/boot does not exist.")

        path = f"{TASKS}/{len(self.tasks)}"
        payload = {"HttpOperation": "POST", "TargetUri": SIMPLE_UPDATE, "JsonBody": json.dumps(body)}
        self.tasks |= resource(path, "Task.v1_4_3", TaskState="Running", TaskStatus="OK", Messages=[], Payload=payload)
        task = self.tasks[path]
        task |= {"PercentComplete": 0, "StartTime": _now()}
        version = BUNDLES.get(f"{protocol.lower()}://{body.get('ImageURI')}")
        self.world.record(self.name, event="update started", image=body.get("ImageURI"))
        self._arm.after(self.world.delays.transfer, lambda: self._finish_transfer(task, version))
        if self.faulty("drop_after_update"):
            raise HangUpError
        return Reply(202, dict(task), {"Location": path})

    def _finish_transfer(self, task: Json, version: str | None) -> None:
        task |= {"TaskState": "Completed", "PercentComplete": 100, "EndTime": _now()}
        if version is None or self.faulty("bad_bundle") or self.faulty("critical_task"):
            message = "The update package is invalid." if version else "Transfer of the image failed."
            task["TaskState"] = "Completed" if self.faulty("critical_task") else "Exception"
            task |= {"TaskStatus": "Critical", "Messages": [{"Message": message, "Severity": "Critical"}]}
            if not self.running:
                self.restart()
            return

        def finish_install() -> None:
            self.installed = version
            self.world.record(self.name, event="installed", version=version)
            self._sampler.cancel()
            self.restart()

        # The task ends when the bundle is transferred. The BMC goes on showing the old OS until its next sample.
        self.running, self.installed = False, ""
        self._sampler.after(self.world.delays.stale_progress, lambda: setattr(self, "_progress", "OsStarting"))
        self._arm.after(self.world.delays.card_install, finish_install)

    def documents(self) -> dict[str, Json]:
        firmware = {"DPU_OS": self._reported_version, "DPU_NIC": "32.41.1000", "BMC_Firmware": "BF-24.10-10"}
        simple_update = {"target": SIMPLE_UPDATE, "TransferProtocol@Redfish.AllowableValues": PROTOCOLS}
        documents = {
            **collection(f"{ROOT}/Systems", "ComputerSystem", [SYSTEM]),
            **resource(
                SYSTEM,
                "ComputerSystem.v1_22_0",
                SystemType="Physical",
                Model=MODEL,
                SerialNumber=self.serial,
                PowerState="On",
                Status={"State": "Enabled", "Health": "Critical" if self.faulty("unhealthy") else "OK"},
                BootProgress={"LastState": "OEM", "OemLastState": self._progress},
                LastResetTime="1970-01-01T00:00:00+00:00",
                Links={"ManagedBy": [link(MANAGER)]},
                Oem={"Nvidia": link(SYSTEM_OEM)},
            ),
            **collection(f"{ROOT}/Managers", "Manager", [MANAGER]),
            **resource(MANAGER, "Manager.v1_14_0", FirmwareVersion="BF-24.10-10", Oem={"Nvidia": link(MANAGER_OEM)}),
            MANAGER_OEM: {"BmcRShim": {"BmcRShimEnabled": self._bmc_rshim}},
            SYSTEM_OEM: {
                "@odata.id": SYSTEM_OEM,
                "Mode": "DpuMode",
                "HostRshim": self._host_rshim,
                "Actions": {"#HostRshim.Set": {"target": HOST_RSHIM}},
            },
            **collection(f"{ROOT}/Chassis", "Chassis", [CHASSIS]),
            **resource(CHASSIS, "Chassis.v1_22_0", ChassisType="Card", Model=MODEL, SerialNumber=self.serial),
            **resource(
                UPDATES,
                "UpdateService.v1_11_0",
                FirmwareInventory=link(FIRMWARE),
                Actions={"#UpdateService.SimpleUpdate": simple_update},
            ),
            **collection(FIRMWARE, "SoftwareInventory", [f"{FIRMWARE}/{name}" for name in firmware]),
            **resource(f"{ROOT}/TaskService", "TaskService.v1_1_4", DateTime=_now(), Tasks=link(TASKS)),
            **collection(TASKS, "Task", self.tasks),
            **{path: dict(task) for path, task in self.tasks.items()},
        }
        for name, version in firmware.items():
            documents |= resource(f"{FIRMWARE}/{name}", "SoftwareInventory.v1_4_0", Version=version, Updateable=True)
        return documents
