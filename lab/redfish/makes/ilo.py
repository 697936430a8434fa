"""HPE's iLO."""

from lab.redfish.boot import ENABLED, TARGET, Drive
from lab.redfish.makes.personality import MODE, Personality, Tree, lay
from lab.redfish.makes.updates import IloFirmware
from lab.redfish.service import Json, RedfishError, Reply

# HPE's "Master the Redfish server states": any UEFI program counts as POST.
_POST_STATES = {
    "None": "PowerOff",
    "MemoryInitializationStarted": "InPost",
    "SetupEntered": "InPostDiscoveryComplete",
    "SystemHardwareInitializationComplete": "InPostDiscoveryComplete",
    "OSRunning": "FinishedPost",
}


def _refusal(message_id: str) -> RedfishError:
    """With an id and no text, as in HPE's guide to its errors."""
    error = RedfishError(400, message_id, "")
    info = [{"MessageId": f"iLO.2.15.{message_id}"}]
    body = {"code": "iLO.0.10.ExtendedInfo", "message": "See @Message.ExtendedInfo.", "@Message.ExtendedInfo": info}
    error.reply = Reply(400, {"error": body})
    return error


class Ilo5(Personality):
    title = "HPE iLO 5"
    updates = IloFirmware
    capture, captured_system, captured_manager = "hpe-dl385-bluefield2", "1", "1"
    root_says = {"Vendor": "HPE"}
    system_says = {"Manufacturer": "HPE", "Boot": {MODE: "UEFI"}}
    manager_says = {"Model": "iLO 5"}
    drive_ids, boot_drive = ["1", "2"], "2"

    def progress_shown(self) -> str | None:
        return None

    def show(self, tree: Tree) -> None:
        state = _POST_STATES[self.progress]
        discovery = {"DeviceDiscovery": "Busy" if state == "InPost" else "vMainDeviceDiscoveryComplete"}
        lay(tree, self.system, {"Oem": {"Hpe": {"PostState": state, "DeviceDiscoveryComplete": discovery}}})

    def show_drive(self, path: str, drive: Drive) -> Json:
        kinds = ["CD", "DVD"] if drive is self.drive else ["Floppy", "USBStick"]
        return super().show_drive(path, drive) | {"Image": drive.image or "", "MediaTypes": kinds}

    def patch_system(self, body: Json) -> None:
        # Ironic's bug 2136275.
        if self.power == "On" and self.progress != "OSRunning":
            raise _refusal("UnableToModifyDuringSystemPOST")
        boot = body.get("Boot", {})
        # community.general#3509.
        if MODE in boot:
            raise _refusal("PropertyNotWritableOrUnknown")
        if ENABLED in boot and boot.get(TARGET, self.override.target) == "None":
            raise _refusal("PropertyValueConflict")
        super().patch_system(body)

    def restarts_cards(self, kind: str) -> bool:
        # libredfish's hpe.rs: only GracefulRestart is a warm reset.
        return kind == "ForceRestart" or super().restarts_cards(kind)


class Ilo7(Ilo5):
    title = "HPE iLO 7"
    capture = "hpe-dl380a-gen12"
    manager_says = {"Model": "iLO 7"}

    def progress_shown(self) -> str | None:
        # So the capture has it, past POST.
        return "None"


class Ilo6(Ilo7):
    title = "HPE iLO 6"
    manager_says = {"Model": "iLO 6"}

    def progress_shown(self) -> str | None:
        # HPE's changelog for iLO 6 1.63.
        return self.progress
