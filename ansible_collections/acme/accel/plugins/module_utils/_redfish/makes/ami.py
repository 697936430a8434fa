"""AMI's MegaRAC, as in a DGX H100 and in ASRock's servers."""

from __future__ import annotations

from ..documents import action, dig, string
from .standard import Make


class Ami(Make):
    # Ironic's redfish/management.py.
    sends_boot_mode = True

    def is_this(self) -> bool:
        return self._is_branded("Ami")

    @property
    def hides_drives(self) -> bool:
        # The BMC's own EnableRMediaActionInfo says so.
        return string(self.manager, "Oem", "Ami", "VirtualMedia", "RMediaStatus") == "Disabled"

    def show_drives(self) -> None:
        target = action({"Actions": dig(self.manager, "Actions", "Oem")}, "AMIVirtualMedia.EnableRMedia")
        self.session.post(target, {"RMediaState": "Enable"})
