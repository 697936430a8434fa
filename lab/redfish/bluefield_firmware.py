"""A BlueField whose BMC also takes firmware, after the captures, NVIDIA's bmcweb and NVIDIA's dpu-update."""

from lab.redfish.bluefield import CHASSIS, MANAGER, SYSTEM, BlueField
from lab.redfish.firmware import INVENTORY, SIMPLE_UPDATE, UPDATES
from lab.redfish.makes.tree import Tree, lay
from lab.redfish.makes.updates import MakersFirmware
from lab.redfish.service import ROOT, Handler, Json, RedfishError, Reply, choice, collection, link, only, resource
from lab.redfish.world import World

ROOT_OF_TRUST = f"{ROOT}/Chassis/Bluefield_ERoT"
_RESET = f"{ROOT_OF_TRUST}/Actions/Chassis.Reset"


class CardFirmware(MakersFirmware):
    ids = {"BMC": "BMC_Firmware", "CEC": "Bluefield_FW_ERoT", "GOLDEN": "golden_image_config"}  # noqa: RUF012
    upload_uri = f"{UPDATES}/update-multipart"
    resets_in_action_info = True
    starts_at_once = ("GOLDEN",)
    background_copy = "Completed"
    can_reset_root_of_trust = True

    def check_upload(self, component: str, parameters: Json) -> None:
        only(parameters, "ForceUpdate")
        if self.background_copy != "Completed":
            raise RedfishError(400, "ResourceInUse", "A background copy is in progress.")

    def check_fetch(self, component: str, body: Json) -> None:
        # update_service.hpp cuts a fixed prefix off the target, and takes all before the first slash for the host.
        choice(body, "Targets", [[self.path(component).lstrip("/")]])
        if "TransferProtocol" in body and "://" in body["ImageURI"]:
            raise RedfishError(400, "ActionParameterValueError", "The host in ImageURI is not valid.")

    def _reset_root_of_trust(self, body: Json) -> None:
        # erot_chassis.hpp, and dpu-update's reboot_cec.
        choice(body, "ResetType", ["GracefulRestart"])
        if not self.can_reset_root_of_trust:
            raise RedfishError(400, "ActionNotSupported", "The action is not supported by the resource.")
        self.activate("CEC")
        self.restart_bmc()

    def writes(self) -> dict[tuple[str, str], Handler]:
        return super().writes() | {("POST", _RESET): self._reset_root_of_trust}

    def show(self, tree: Tree) -> None:
        super().show(tree)
        tree |= collection(f"{ROOT}/Chassis", "Chassis", [CHASSIS, ROOT_OF_TRUST])
        tree |= resource(
            ROOT_OF_TRUST,
            "Chassis.v1_22_0",
            Actions={"#Chassis.Reset": {"target": _RESET}},
            Oem={"Nvidia": {"AutomaticBackgroundCopyEnabled": True, "BackgroundCopyStatus": self.background_copy}},
        )
        lay(tree, self.path("CEC"), {"RelatedItem": [link(ROOT_OF_TRUST)]})
        lay(tree, MANAGER, {"Actions": {"#Manager.Reset": {"target": f"{MANAGER}/Actions/Manager.Reset"}}})
        lay(tree, UPDATES, {"MultipartHttpPushUri": self.upload_uri})


class BlueFieldWithFirmware(BlueField):
    def __init__(self, world: World, name: str, serial: str) -> None:
        super().__init__(world, name, serial)
        self.firmware = CardFirmware(self, SYSTEM, MANAGER)
        self.firmware.tasks = self.tasks

    def writes(self) -> dict[tuple[str, str], Handler]:
        own, firmware, fetch = super().writes(), self.firmware.writes(), ("POST", SIMPLE_UPDATE)

        def by_target(body: Json) -> Reply | None:
            return (own if f"{INVENTORY[1:]}/DPU_OS" in body.get("Targets", []) else firmware)[fetch](body)

        return own | firmware | {fetch: by_target}

    def documents(self) -> Tree:
        tree = self._common_documents() | super().documents()
        self.firmware.show(tree)
        return tree
