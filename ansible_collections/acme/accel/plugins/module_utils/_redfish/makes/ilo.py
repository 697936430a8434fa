"""HPE's iLO 5, 6 and 7. It takes no boot change during POST, which `Starter` learns from its refusal."""

from __future__ import annotations

import re

from ..documents import Document, dig, link, string
from ..stage import Stage
from ..tasks import Task
from ..upload_form import MULTIPART, UploadForm
from .standard import Make

# HPE's "Master the Redfish server states".
_BY_POST_STATE = {
    "Reset": Stage.SELF_TEST,
    "InPost": Stage.SELF_TEST,
    "InPostDiscoveryStart": Stage.SELF_TEST,
    "InPostDiscoveryComplete": Stage.FIRMWARE,
    "FinishedPost": Stage.OS,
}
# HPE's "iLO Software/Firmware update service".
_OWN_FORM = UploadForm("HttpPushUri", "parameters", "file", token="sessionKey")
# As in "2.72 Sep 04 2022" and "A42 v2.60 (08/11/2022)".
_DATE = re.compile(r" (\w{3} \d\d \d{4}|\(\d\d/\d\d/\d{4}\))$")


class Ilo(Make):
    self_test_is_certain = True
    may_say_setup = True
    # libredfish's hpe.rs: GracefulRestart is the warm one.
    warm_resets = ("GracefulRestart", "ForceRestart")

    def is_this(self) -> bool:
        return self._is_branded("Hpe")

    def own_stage(self, system: Document) -> Stage:
        return _BY_POST_STATE.get(string(system, "Oem", "Hpe", "PostState") or "", Stage.UNKNOWN)

    def has_found_its_disks(self, system: Document) -> bool:
        # By the same source, this comes later than any state of the self-test.
        discovery = string(system, "Oem", "Hpe", "DeviceDiscoveryComplete", "DeviceDiscovery")
        return discovery == "vMainDeviceDiscoveryComplete"

    def is_version(self, reported: str | None, wanted: str) -> bool:
        return wanted in (reported, _DATE.sub("", reported or ""))

    def is_own_firmware(self, component: Document) -> bool:
        # Nothing links it to the manager.
        return bool(re.fullmatch(r"iLO( \d+)?", string(component, "Name") or ""))

    @property
    def upload_form(self) -> UploadForm:
        return MULTIPART if string(self.update_service, MULTIPART.uri) else _OWN_FORM

    def upload_parameters(self, component: Document) -> Document:
        if self.upload_form is MULTIPART:
            return {"Targets": []}
        return {"UpdateRepository": False, "UpdateTarget": True, "ETag": "acme.accel", "Section": 0}

    def fetch_parameters(self, component: Document, image: str) -> Document:
        return {"ImageURI": image}

    def read_tasks(self) -> list[Task]:
        """It shows an update in the state of its update service, with or without a task."""
        path = str(link(self.update_service))
        shown = dig(self.session.get(path), "Oem", "Hpe")
        state, result = string(shown, "State") or "Idle", string(shown, "Result", "MessageId")
        flash = Task(
            path=path,
            name="the iLO's flash",
            running=state not in ("Complete", "Error"),
            failure=(result or "the iLO gives no reason") if state == "Error" else None,
        )
        return [*super().read_tasks(), *([] if state == "Idle" else [flash])]
