"""OpenBMC, as NVIDIA builds it. Its rules are from NVIDIA's bmcweb."""

from lab.redfish.boot import Drive
from lab.redfish.makes.personality import EJECT, Personality
from lab.redfish.makes.updates import Gb300Firmware, Gh200Firmware
from lab.redfish.service import Json, RedfishError


class Gh200(Personality):
    title = "NVIDIA's OpenBMC in a GH200"
    updates = Gh200Firmware
    capture, captured_system, captured_manager = "nvidia-gh200", "System_0", "BMC_0"
    root_says = {"Vendor": "NVIDIA"}
    manager_says = {"Model": "OpenBmc"}
    # systems.hpp takes the override in either place.
    settings = "Settings"
    resets_in_action_info = True
    drive_ids, boot_drive = ["USB2", "USB1"], "USB1"

    def show_drive(self, path: str, drive: Drive) -> Json:
        shown = super().show_drive(path, drive) | {"Image": drive.image or ...}
        return shown | {"Actions": self.actions(path, EJECT)} if path.endswith("Slot_0") else shown

    def insert(self, drive: Drive, body: Json) -> None:
        # virtual_media.hpp.
        if not str(body.get("Image")).startswith(("https://", "smb://")):
            raise RedfishError(
                400, "ActionParameterNotSupported", "The parameter TransferProtocolType is not supported."
            )
        super().insert(drive, body)


class Gb300(Gh200):
    title = "NVIDIA's OpenBMC in a GB300"
    updates = Gb300Firmware
    capture = "nvidia-gb300"
    root_says = {"Vendor": "Supermicro"}
    system_says = {"Manufacturer": "Supermicro"}
    drive_ids = ["USB2", "USB1", "Slot_0"]
