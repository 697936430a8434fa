"""AMI's MegaRAC."""

from lab.redfish.boot import TARGET, Drive
from lab.redfish.makes.personality import MODE, Personality, Tree, lay
from lab.redfish.makes.updates import DgxFirmware
from lab.redfish.service import Handler, Json, RedfishError, choice

_ENABLE = "AMIVirtualMedia.EnableRMedia"


class DgxH100(Personality):
    title = "AMI in a DGX H100"
    updates = DgxFirmware
    capture, captured_system, captured_manager = "nvidia-dgx-h100", "DGX", "BMC"
    root_says = {"Vendor": "AMI"}
    system_says = {
        "Manufacturer": "NVIDIA",
        "Model": "DGXH100",
        "Boot": {MODE: None, f"{TARGET}@Redfish.AllowableValues": ...},
    }
    settings = "SD"
    reset_types = ["ForceOff", "ForceRestart", "GracefulShutdown", "On"]
    resets_in_action_info = True
    drive_ids, boot_drive = ["CD1"], "CD1"
    remote_media = "Disabled"

    def progress_shown(self) -> None:
        return None

    def show(self, tree: Tree) -> None:
        lay(tree, f"{self.system}/SD", {"Boot": {MODE: None, f"{TARGET}@Redfish.AllowableValues": self.targets}})
        enable = {f"#{_ENABLE}": {"target": f"{self.manager}/Actions/Oem/{_ENABLE}"}}
        status = {"Ami": {"VirtualMedia": {"RMediaStatus": self.remote_media}}}
        lay(tree, self.manager, {"Oem": status, "Actions": {"Oem": enable}})
        # The capture's EnableRMediaActionInfo: drives are listed only once remote media is enabled.
        if self.remote_media == "Disabled":
            lay(tree, f"{self.manager}/VirtualMedia", {"Members": [], "Members@odata.count": 0})

    def writes(self) -> dict[tuple[str, str], Handler]:
        def switch(body: Json) -> None:
            self.remote_media = choice(body, "RMediaState", ["Enable", "Disable"]) + "d"

        return super().writes() | {("POST", f"{self.manager}/Actions/Oem/{_ENABLE}"): switch}

    def patch_system(self, body: Json) -> None:
        # Redfish-Tacklebox#144.
        raise RedfishError(400, "PropertyNotWritable", "Boot is to be set at the FutureState URI.")

    def patch_settings(self, body: Json) -> None:
        # Ironic's redfish/management.py.
        choice(body.get("Boot", {}), MODE, ["UEFI"])
        del body["Boot"][MODE]
        super().patch_settings(body)

    def insert(self, drive: Drive, body: Json) -> None:
        # sushy's virtual_media.py, and its bug 2071945.
        for name in {"TransferProtocolType", "UserName", "Password"} - body.keys():
            raise RedfishError(400, "ActionParameterMissing", f"The action requires the parameter {name}.")
        super().insert(drive, {"Image": body.get("Image")})
