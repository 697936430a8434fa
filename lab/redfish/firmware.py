"""The update service of a server's BMC. New firmware is staged, and starts when its component next does."""

import json
import re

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
from lab.redfish.tasks import Tasks
from lab.redfish.world import Sequence

UPDATES = f"{ROOT}/UpdateService"
INVENTORY = f"{UPDATES}/FirmwareInventory"
SIMPLE_UPDATE = f"{UPDATES}/Actions/UpdateService.SimpleUpdate"
MULTIPART = f"{UPDATES}/MultipartUpload"


class Firmware:
    """A package says what it is: a URL ends in, and a file starts with, COMPONENT-VERSION.pkg."""

    starts_at_once: tuple[str, ...] = ("CPLD",)

    def __init__(self, service: Service) -> None:
        self._service = service
        self._transfer = Sequence(service.world)
        self.tasks = Tasks(service)
        self.running = {"BMC": "7.00", "BIOS": "1.13.2", "CPLD": "1.1.1"}
        self._staged: dict[str, str] = {}

    def activate(self, component: str) -> None:
        if component in self._staged:
            self.running[component] = self._staged.pop(component)

    def start_with_server(self) -> None:
        for component in ("BIOS", "NIC"):
            self.activate(component)

    def restart_bmc(self) -> None:
        self.activate("BMC")
        self.tasks.listed.clear()
        self._service.world.record(self._service.name, event="BMC restarted")
        self._service.restart_bmc()

    def check(self, target: str, component: str, parameters: Json) -> None:
        if parameters.get("Targets"):
            choice(parameters, "Targets", [[f"{INVENTORY}/{component}"]])

    def begin(self, target: str, component: str, parameters: Json) -> Json:
        return self.tasks.start(target, parameters if "ImageURI" in parameters else None)

    def answer(self, task: Json) -> Reply:
        return self.tasks.accepted(task)

    def arrive(self, task: Json, component: str, version: str) -> None:
        if self.tasks.end(task, bool(component)) and component:
            self._staged[component] = version
            if component in self.starts_at_once:
                self.activate(component)

    def _start(self, target: str, parameters: Json, package: str) -> Reply:
        self.tasks.refuse_if_busy()
        found = re.search(rf"({'|'.join(self.running)})-([\d.]+)\.pkg", package)
        component, version = found.groups() if found else ("", "")
        if found:
            self.check(target, component, parameters)
        task = self.begin(target, component, parameters)
        self._transfer.after(self._service.world.delays.transfer, lambda: self.arrive(task, component, version))
        return self.answer(task)

    def _simple_update(self, body: Json) -> Reply:
        only(body, "ImageURI", "TransferProtocol", "Targets")
        return self._start(SIMPLE_UPDATE, body, body.get("ImageURI", ""))

    def _upload(self, parts: Json) -> Reply:
        if list(parts) != ["UpdateParameters", "UpdateFile"]:
            raise RedfishError(400, "MissingOrMalformedPart", "Send UpdateParameters, and then UpdateFile.")
        return self._start(MULTIPART, json.loads(parts["UpdateParameters"]), parts["UpdateFile"][:100])

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {("POST", SIMPLE_UPDATE): self._simple_update, ("POST", MULTIPART): self._upload}

    def documents(self) -> dict[str, Json]:
        action = {"target": SIMPLE_UPDATE, "TransferProtocol@Redfish.AllowableValues": ["HTTP", "HTTPS", "NFS"]}
        documents = {
            **resource(
                UPDATES,
                "UpdateService.v1_11_0",
                FirmwareInventory=link(INVENTORY),
                MultipartHttpPushUri=MULTIPART,
                Actions={"#UpdateService.SimpleUpdate": action},
            ),
            **collection(INVENTORY, "SoftwareInventory", [f"{INVENTORY}/{name}" for name in self.running]),
            **self.tasks.documents(),
        }
        for name, version in self.running.items():
            documents |= resource(f"{INVENTORY}/{name}", "SoftwareInventory.v1_9_0", Version=version, Updateable=True)
        return documents
