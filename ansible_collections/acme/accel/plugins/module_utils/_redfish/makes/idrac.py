"""Dell's iDRAC 9 and 10."""

from __future__ import annotations

import re

from ...errors import AccelError
from ..documents import string
from .standard import Make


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
