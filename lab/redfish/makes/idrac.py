"""Dell's iDRAC."""

import time

from lab.redfish.makes.personality import MODE, Personality, Tree, lay
from lab.redfish.makes.updates import IdracFirmware
from lab.redfish.service import Json, RedfishError, link, resource


class Idrac9(Personality):
    title = "Dell iDRAC 9"
    updates = IdracFirmware
    capture, captured_system, captured_manager = "dell-r750-2x-bluefield3", "System.Embedded.1", "iDRAC.Embedded.1"
    root_says = {"Vendor": "Dell"}
    system_says = {"Manufacturer": "Dell Inc.", "Boot": {MODE: "UEFI"}}
    manager_says = {"Model": "15G Monolithic", "FirmwareVersion": "7.10.30.00"}
    drive_ids, boot_drive, drives_under_system = ["1", "2"], "1", True

    def progress_shown(self) -> str | None:
        # No capture shows SetupEntered, so it is not promised.
        return "SystemHardwareInitializationComplete" if self.progress == "SetupEntered" else self.progress

    def show(self, tree: Tree) -> None:
        # The capture's Settings object has the mode, and not the override.
        path = f"{self.system}/Settings"
        tree.setdefault(path, resource(path, "ComputerSystem.v1_20_1", Boot={MODE: None})[path])
        lay(tree, self.system, {"@Redfish.Settings": {"SettingsObject": link(path)}})


class Idrac9WithoutProgress(Idrac9):
    """As in libredfish's mockup of an iDRAC at 6.00.30."""

    title = "Dell iDRAC 9 with no `BootProgress`"
    manager_says = {"Model": "15G Monolithic", "FirmwareVersion": "6.00.30.00"}

    def progress_shown(self) -> None:
        return None


class Idrac10(Idrac9):
    title = "Dell iDRAC 10"
    manager_says = {"Model": "17G Monolithic", "FirmwareVersion": "1.20.25.00"}
    settings = "Settings"
    # dell/iDRAC-Redfish-Scripting#324: it lists 2 first, and boots only from 1.
    drive_ids = ["2", "1"]
    _refuses_on_until = 0.0

    def patch_system(self, body: Json) -> None:
        # community.general#11297.
        raise RedfishError(400, "PropertyNotWritable", "The property Boot is a read only property.")

    def power_off(self) -> None:
        self._refuses_on_until = time.monotonic() + self.world.delays.power_off
        super().power_off()

    def _reset(self, body: Json) -> None:
        # Ironic's bug 2162995.
        if body.get("ResetType") == "On" and time.monotonic() < self._refuses_on_until:
            raise RedfishError(409, "ActionParameterValueConflict", "The value On conflicts with the power state.")
        super()._reset(body)
