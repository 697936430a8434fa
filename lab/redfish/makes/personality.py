"""Lays a server's state over a real BMC's capture or, where that is absent, over the simulator's small tree."""

import gzip
import json
import uuid
from functools import cache, partial
from pathlib import Path
from typing import ClassVar

from lab import lspci
from lab.redfish.boot import ENABLED, TARGET, Drive, Override
from lab.redfish.card import Card
from lab.redfish.makes.tree import Tree as Tree
from lab.redfish.makes.tree import lay as lay
from lab.redfish.makes.updates import MakersFirmware
from lab.redfish.server import SYSTEM, Server
from lab.redfish.service import ROOT, SESSIONS, Handler, Json, collection, link, only, resource
from lab.redfish.standard_dpu import HOST_MANAGER as MANAGER
from lab.redfish.systems import OperatingSystem
from lab.redfish.world import World

MODE = "BootSourceOverrideMode"
INSERT, EJECT = "VirtualMedia.InsertMedia", "VirtualMedia.EjectMedia"


@cache
def _load(file: Path) -> Tree:
    documents: Tree = json.loads(gzip.decompress(file.read_bytes()))
    return {path: each for path, each in documents.items() if not path.startswith(f"{ROOT}/SessionService")}


class Personality(Server):
    """The class variables repeat what the capture shows, so that the small tree can show it too."""

    title: ClassVar[str]
    capture: ClassVar[str]
    captured_system: ClassVar[str]
    captured_manager: ClassVar[str]
    updates: ClassVar[type[MakersFirmware]]
    firmware: MakersFirmware
    root_says: ClassVar[Json] = {}
    system_says: ClassVar[Json] = {}
    manager_says: ClassVar[Json] = {}
    targets: ClassVar[list[str]] = ["None", "Pxe", "Cd", "Hdd", "BiosSetup"]
    durations: ClassVar[list[str]] = ["Disabled", "Once", "Continuous"]
    settings: ClassVar[str | None] = None
    """The name of the system's Settings object, if that shows the override."""
    resets_in_action_info = False
    drive_ids: ClassVar[list[str]]
    """As the BMC lists them."""
    boot_drive: ClassVar[str]
    """Only this one is wired to the boot, which is stricter than some BMCs."""
    drives_under_system = False
    reset_types = ["On", "ForceOff", "ForceRestart", "GracefulRestart", "GracefulShutdown"]

    def __init__(self, world: World, name: str, cards: list[Card], os: OperatingSystem) -> None:
        super().__init__(world, name, cards, os)
        file = lspci.CAPTURES / "redfish" / self.capture / "documents.json.gz"
        self.captured = _load(file) if file.exists() else None
        self.system = f"{ROOT}/Systems/{self.captured_system}" if self.captured else SYSTEM
        self.manager = f"{ROOT}/Managers/{self.captured_manager}" if self.captured else MANAGER
        self.firmware = self.updates(self, self.system, self.manager)
        self.override = Override(self.faulty, self.targets, self.durations)
        self._drive_list = f"{self.system if self.drives_under_system else self.manager}/VirtualMedia"
        self.drives = {
            f"{self._drive_list}/{each}": self.drive if each == self.boot_drive else Drive() for each in self.drive_ids
        }

    def progress_shown(self) -> str | None:
        """None where it has no BootProgress."""
        return self.progress

    def show(self, tree: Tree) -> None:
        """Whatever else of the state this make shows."""

    def show_drive(self, path: str, drive: Drive) -> Json:
        return {"Image": drive.image, "Inserted": bool(drive.image), "Actions": self.actions(path, INSERT, EJECT)}

    def patch_system(self, body: Json) -> None:
        self.override.patch(body)

    def patch_settings(self, body: Json) -> None:
        self.override.patch(body)

    def insert(self, drive: Drive, body: Json) -> None:
        only(body, "Image", "Inserted", "WriteProtected")
        drive._insert(body)

    def drive_writes(self, path: str, drive: Drive) -> dict[tuple[str, str], Handler]:
        handlers = {INSERT: partial(self.insert, drive), EJECT: drive.eject}
        offered = self.show_drive(path, drive)["Actions"]
        return {
            ("POST", offered[f"#{name}"]["target"]): handler  # type: ignore[misc]
            for name, handler in handlers.items()
            if offered.get(f"#{name}", ...) is not ...
        }

    @staticmethod
    def actions(path: str, *names: str) -> Json:
        return {f"#{name}": {"target": f"{path}/Actions/{name}"} for name in names}

    def writes(self) -> dict[tuple[str, str], Handler]:
        writes = {key: each for key, each in super().writes().items() if not key[1].startswith(self._media)}
        writes.pop(("PATCH", SYSTEM))
        writes["POST", f"{self.system}/Actions/ComputerSystem.Reset"] = self._reset
        writes["PATCH", self.system] = self.patch_system
        if self.settings:
            writes["PATCH", f"{self.system}/{self.settings}"] = self.patch_settings
        for path, drive in self.drives.items():
            writes |= self.drive_writes(path, drive)
        return writes

    def documents(self) -> Tree:
        tree = self._over_capture(self.captured) if self.captured else self._small_tree()
        lay(tree, ROOT, self.root_says)
        lay(tree, self.manager, self.manager_says)
        lay(tree, self.system, self.system_says)
        boot = {"Boot": {ENABLED: self.override.enabled, TARGET: self.override.target}}
        shown = self.progress_shown()
        lay(
            tree,
            self.system,
            {"PowerState": self.power, "BootProgress": {"LastState": shown} if shown else ..., **boot},
        )
        if self.settings:
            path = f"{self.system}/{self.settings}"
            tree = resource(path, "ComputerSystem.v1_20_1") | tree
            lay(tree, self.system, {"@Redfish.Settings": {"SettingsObject": link(path)}})
            lay(tree, path, boot)
        tree |= collection(self._drive_list, "VirtualMedia", self.drives)
        for path, drive in self.drives.items():
            tree.setdefault(path, resource(path, "VirtualMedia.v1_6_1", MediaTypes=["CD", "DVD"])[path])
            lay(tree, path, self.show_drive(path, drive))
        self.firmware.show(tree)
        self.show(tree)
        return tree

    def _over_capture(self, captured: Tree) -> Tree:
        tree = dict(captured)
        lay(tree, ROOT, {"SessionService": link(f"{ROOT}/SessionService"), "Links": {"Sessions": link(SESSIONS)}})
        # Two servers that are made from one capture are not one server.
        own = {"SerialNumber": self.name.upper(), "UUID": str(uuid.uuid5(uuid.NAMESPACE_DNS, self.name))}
        lay(tree, self.system, {key: value for key, value in own.items() if tree[self.system].get(key)})
        # The simulated cards are fitted beside those of the capture.
        cards = {path: each for path, each in super().documents().items() if "/PCIeDevices/" in path}
        fitted = {f"{self.system}/PCIeDevices/Simulated{n}": each for n, each in enumerate(cards.values())}
        listed = tree[self.system].get("PCIeDevices")
        lay(tree, self.system, {"PCIeDevices": [*(listed if isinstance(listed, list) else []), *map(link, fitted)]})
        return tree | {path: each | link(path) for path, each in fitted.items()}

    def _small_tree(self) -> Tree:
        small = self._common_documents() | super().documents()
        tree = {path: each for path, each in small.items() if "/VirtualMedia" not in path}
        lay(tree, ROOT, {"Vendor": ...})
        reset: Json = {"ResetType@Redfish.AllowableValues": self.reset_types}
        if self.resets_in_action_info:
            path = f"{SYSTEM}/ResetActionInfo"
            parameter = {"Name": "ResetType", "AllowableValues": self.reset_types}
            tree |= resource(path, "ActionInfo.v1_1_2", Parameters=[parameter])
            reset = {"ResetType@Redfish.AllowableValues": ..., "@Redfish.ActionInfo": path}
        boot = {f"{ENABLED}@Redfish.AllowableValues": self.durations}
        lay(tree, SYSTEM, {"VirtualMedia": ..., "Actions": {"#ComputerSystem.Reset": reset}, "Boot": boot})
        lay(tree, self._drive_list.rpartition("/")[0], {"VirtualMedia": link(self._drive_list)})
        return tree
