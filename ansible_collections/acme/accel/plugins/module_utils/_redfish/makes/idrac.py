"""Dell's iDRAC 9 and 10."""

from __future__ import annotations

import re

from ...errors import AccelError
from ..documents import Document, dig, string
from .standard import Make

# bmclib's dell/firmware.go: what a job's name calls each kind of device.
_IN_JOB_NAMES = {"NIC": "Network", "Disk": "Serial ATA", "RAID": "SAS RAID"}
# With Immediate the iDRAC restarts the server. bmclib sends this for the iDRAC's own firmware too.
_ON_RESET = {"@Redfish.OperationApplyTime": "OnReset"}


class Idrac(Make):
    def is_this(self) -> bool:
        return self._is_branded("Dell")

    def require_bootable_drive(self) -> None:
        # dell/iDRAC-Redfish-Scripting#90. An iDRAC 10, whose model is 17G or later, counts from 1.00 again.
        version, model = string(self.manager, "FirmwareVersion") or "", string(self.manager, "Model") or ""
        if re.match(r"[2-5]\.", version) and re.match(r"1[2-6]G", model):
            raise AccelError(
                f"its iDRAC is at {version}, where an override to the CD boots the physical drive",
                "Update the iDRAC to 6.00 or later.",
            )

    def upload_parameters(self, component: Document) -> Document:
        # bmclib's dell/firmware.go. The package says what it is for.
        return {"Targets": [], **_ON_RESET, "Oem": {}}

    def fetch_parameters(self, component: Document, image: str) -> Document:
        times = dig(self.update_service, "Actions", "#UpdateService.SimpleUpdate", "@Redfish.OperationApplyTimeSupport")
        return {"ImageURI": image, **(_ON_RESET if times else {})}

    def task_words(self, component: Document) -> list[str]:
        words = super().task_words(component)
        return [*words, *(_IN_JOB_NAMES.get(word, "") for word in words)]
