"""AMI's MegaRAC, as in a DGX H100 and in ASRock's servers."""

from __future__ import annotations

from ..components import is_on_gpu_tray
from ..documents import Document, action, dig, link, string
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

    def is_own_firmware(self, component: Document) -> bool:
        # On a DGX nothing links it to the manager.
        return string(component, "Id") == "HostBMC_0" or super().is_own_firmware(component)

    def upload_parameters(self, component: Document) -> Document:
        if "DGX" not in (string(self.system, "Model") or ""):
            return super().upload_parameters(component)
        # nvfwupd's dgx_rftarget.py: a package is for the tray of GPUs, or else for the motherboard's.
        tray = f"{link(self.update_service, 'FirmwareInventory')}/HGX_0"
        return {"Targets": [tray]} if is_on_gpu_tray(component) else {}
