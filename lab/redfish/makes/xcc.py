"""Lenovo's XClarity Controller."""

from lab.redfish.boot import Drive
from lab.redfish.makes.personality import MODE, Personality, Tree, lay
from lab.redfish.makes.updates import XccFirmware
from lab.redfish.service import Handler, Json, RedfishError, only

# Lenovo's REST API guide. The capture shows the last of these while its OS runs.
_STATUSES = {
    "None": "SystemPowerOff_StateUnknown",
    "MemoryInitializationStarted": "SystemOn_StartingUEFI",
    "SetupEntered": "SystemRunningInSetup",
    "SystemHardwareInitializationComplete": "BootingOSOrInUndetectedOS",
    "OSRunning": "BootingOSOrInUndetectedOS",
}


class Xcc(Personality):
    title = "Lenovo XCC"
    updates = XccFirmware
    capture, captured_system, captured_manager = "lenovo-sr670-v2", "1", "1"
    root_says = {"Vendor": "Lenovo"}
    system_says = {"Manufacturer": "Lenovo", "Boot": {MODE: "UEFI"}}
    durations = ["Once", "Disabled"]
    drive_ids, boot_drive, drives_under_system = ["RDOC1", "EXT1", "EXT2", "Remote1"], "EXT1", True

    def progress_shown(self) -> None:
        return None

    def show(self, tree: Tree) -> None:
        lay(tree, self.system, {"Oem": {"Lenovo": {"SystemStatus": _STATUSES[self.progress]}}})

    def show_drive(self, path: str, drive: Drive) -> Json:
        return super().show_drive(path, drive) | {"Actions": ...}

    def drive_writes(self, path: str, drive: Drive) -> dict[tuple[str, str], Handler]:
        def patch(body: Json) -> None:
            only(body, "Image", "Inserted", "WriteProtected")
            # python-redfish-lenovo#21.
            if "/RDOC" in path:
                raise RedfishError(400, "PropertyNotWritable", "The property Image is a read only property.")
            # sushy's virtual_media.py: nothing is attached without Inserted.
            if body.get("Inserted"):
                drive._insert(body)
            elif not body.get("Image"):
                drive.image = None

        return {("PATCH", path): patch}


class XccThatHangs(Xcc):
    title = "Lenovo XCC in an SR675 V3 OVX"
    system_says = Xcc.system_says | {"Model": "ThinkSystem SR675 V3 OVX", "SKU": "7D9RCTOLWW"}

    def restart(self, kind: str) -> None:
        super().restart(kind)
        # libredfish's lenovo.rs.
        if kind == "ForceRestart":
            self._halt()
            self.world.record(self.name, event="hung")
