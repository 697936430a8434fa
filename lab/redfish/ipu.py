"""An Intel IPU E2100 and the Redfish service on its management controller, after Intel's source for that service."""

import uuid

from lab.redfish.boot import ENABLED, INSTALLER_URL, TARGET, Override
from lab.redfish.card import IsoCard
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
from lab.redfish.tasks import TASK_SERVICE, Tasks
from lab.redfish.world import Sequence, World

SYSTEM = f"{ROOT}/Systems/1"
MEDIA = f"{SYSTEM}/VirtualMedia/1"
MANAGER = f"{ROOT}/Managers/1"
RESET = f"{MANAGER}/Actions/Manager.Reset"
MODES = ["Once", "Continuous"]


class IntelIpu(Service, IsoCard):
    model = "Intel IPU E2100"
    wants_etag = False
    root_properties = {"Name": "Intel IPU Redfish Service", "Tasks": link(TASK_SERVICE)}  # noqa: RUF012

    def __init__(self, world: World, name: str, serial: str) -> None:
        super().__init__(world, name)
        self.serial = serial
        self.uuid = str(uuid.uuid4())
        # Only the service root has one: endpoints/root.cpp. Nothing in ipu/loader.cpp sets the system's.
        self.root_properties = {"UUID": self.uuid, **self.root_properties}
        self.tasks = Tasks(self)
        self._download = Sequence(world)
        self.set_up(Override(self.faulty, ["Cd", "RemoteDrive", "Utilities", "UefiShell"], MODES), has_os=False)
        self.stop_bmc()

    def power_on(self) -> None:
        self.restart_bmc()
        self.restart()

    def power_off(self) -> None:
        self._download.cancel()
        self.tasks.listed.clear()
        self.stop_bmc()
        self.halt()

    def _reset(self, body: Json) -> None:
        choice(body, "ResetType", ["ForceRestart"])
        self.power_off()
        self.power_on()
        raise HangUpError

    def _set_override(self, body: Json) -> None:
        # After check_request_validity, in ipu/acc_boot_override_handler.cpp.
        boot = {ENABLED: self.override.enabled, TARGET: self.override.target, **body.get("Boot", {})}
        if boot[ENABLED] == "Once" and boot[TARGET] != "Cd":
            raise RedfishError(400, "GeneralError", "An override for one boot can only be to Cd.")
        self.override.patch(body)

    def _insert(self, body: Json) -> Reply:
        only(body, "Image", "TransferMethod", "UserName", "Password")
        choice(body, "TransferMethod", ["Upload"])
        self.tasks.refuse_if_busy()
        self.drive.image = None
        task = self.tasks.start()

        # The request is taken, and the task fails: ipu/curl_handler.cpp allows HTTPS alone.
        def finish() -> None:
            if self.tasks.end(task, body.get("Image") == INSTALLER_URL):
                self.drive.image = INSTALLER_URL

        self._download.after(self.world.delays.transfer, finish)
        return self.tasks.accepted(task)

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            **self.drive.writes(MEDIA),
            ("POST", f"{MEDIA}/Actions/VirtualMedia.InsertMedia"): self._insert,
            ("PATCH", SYSTEM): self._set_override,
            ("POST", RESET): self._reset,
        }

    def documents(self) -> dict[str, Json]:
        media = self.drive.documents(MEDIA)
        image = media[MEDIA].pop("Image")
        media[MEDIA]["ImageName"] = image and image.rpartition("/")[2]
        return {
            **collection(f"{ROOT}/Systems", "ComputerSystem", [SYSTEM]),
            **resource(
                SYSTEM,
                "ComputerSystem.v1_23_0",
                Name="ACC",
                SystemType="DPU",
                SerialNumber=None,
                PowerState=None,
                UUID=None,
                Manufacturer=None,
                Model=None,
                Status={"State": "Enabled", "Health": "Critical" if self.faulty("unhealthy") else "OK"},
                Boot=self.override.document() | {"BootSourceOverrideEnabled@Redfish.AllowableValues": MODES},
                VirtualMedia=link(f"{SYSTEM}/VirtualMedia"),
                Links={"ManagedBy": [link(MANAGER)]},
            ),
            **collection(f"{ROOT}/Managers", "Manager", [MANAGER]),
            **resource(MANAGER, "Manager.v1_19_1", Name="IMC", Actions={"#Manager.Reset": {"target": RESET}}),
            **media,
            **self.tasks.documents(),
        }
