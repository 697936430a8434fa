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

    def __init__(self, service: Service) -> None:
        self._service = service
        self._transfer = Sequence(service.world)
        self.tasks = Tasks(service)
        self.running = {"BMC": "7.00", "BIOS": "1.13.2", "CPLD": "1.1.1"}
        self._staged: dict[str, str] = {}

    def activate(self, component: str) -> None:
        self.running[component] = self._staged.pop(component, self.running[component])

    def _start(self, target: str, parameters: Json, package: str) -> Reply:
        self.tasks.refuse_if_busy()
        found = re.search(r"(BMC|BIOS|CPLD)-([\d.]+)\.pkg", package)
        if found and parameters.get("Targets"):
            choice(parameters, "Targets", [[f"{INVENTORY}/{found[1]}"]])
        task = self.tasks.start(target, parameters if target == SIMPLE_UPDATE else None)

        def finish() -> None:
            if self.tasks.end(task, bool(found)) and found:
                self._staged[found[1]] = found[2]
                self.activate("CPLD")

        self._transfer.after(self._service.world.delays.transfer, finish)
        return self.tasks.accepted(task)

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
