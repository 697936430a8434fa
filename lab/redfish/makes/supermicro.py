"""Supermicro's own BMC."""

from lab.redfish.boot import Drive
from lab.redfish.makes.personality import EJECT, INSERT, MODE, Personality, Tree, lay
from lab.redfish.makes.updates import SupermicroFirmware
from lab.redfish.service import Json, only


class SupermicroX86(Personality):
    title = "Supermicro x86"
    updates = SupermicroFirmware
    capture, captured_system, captured_manager = "supermicro-8x-h100", "1", "1"
    root_says = {"Oem": {"Supermicro": {}}}
    system_says = {"Manufacturer": "Supermicro", "Model": "SYS-821GE-TNHR"}
    targets = [*Personality.targets, "UsbCd"]
    resets_in_action_info = True
    drive_ids, boot_drive = ["VirtualMedia1", "VirtualMedia2", "VirtualMedia3"], "VirtualMedia1"
    # sushy's system.py: Cd is accepted too, and boots the disk.
    cd_target = "UsbCd"
    boot_mode = "UEFI"
    _last_image: str | None = None

    def progress_shown(self) -> str | None:
        # bmclib's supermicro/x12.go, and the capture.
        is_past_self_test = self.progress in ("SetupEntered", "OSRunning")
        return "SystemHardwareInitializationComplete" if is_past_self_test else self.progress

    def show(self, tree: Tree) -> None:
        lay(tree, self.system, {"Boot": {MODE: self.boot_mode}})

    def show_drive(self, path: str, drive: Drive) -> Json:
        # community.general#6969: the image's name outlasts an eject. The capture's empty drives have no eject.
        offered, absent = (EJECT, INSERT) if drive.image else (INSERT, EJECT)
        image = drive.image or (self._last_image if drive is self.drive else None)
        actions = self.actions(path, offered) | {f"#{absent}": ...}
        return super().show_drive(path, drive) | {"Image": image, "Actions": actions}

    def insert(self, drive: Drive, body: Json) -> None:
        # sushy's virtual_media.py: Inserted and WriteProtected are refused.
        only(body, "Image")
        super().insert(drive, body)
        self._last_image = drive.image

    def patch_system(self, body: Json) -> None:
        # OpenStack story 2008252.
        self.boot_mode = body.get("Boot", {}).pop(MODE, "Legacy")
        super().patch_system(body)


class SupermicroArm(SupermicroX86):
    """sushy's system.py names this model."""

    title = "Supermicro Arm"
    system_says = {"Manufacturer": "Supermicro", "Model": "ARS-111GL-NHR"}
    cd_target = "Cd"
