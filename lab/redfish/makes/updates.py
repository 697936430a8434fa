"""Each maker's update service: what it shows, what it refuses, and when new firmware starts.

Where a maker's own client is the only source, anything but that client's request is refused.
"""

import json
from typing import ClassVar

from lab.redfish.firmware import INVENTORY, SIMPLE_UPDATE, UPDATES, Firmware
from lab.redfish.makes.tree import Tree, lay
from lab.redfish.service import ROOT, Handler, Json, RedfishError, Reply, Service, choice, link, only, resource
from lab.redfish.tasks import TASK_SERVICE

APPLY_TIME = "@Redfish.OperationApplyTime"
_FETCH = "#UpdateService.SimpleUpdate"


class MakersFirmware(Firmware):
    """The class variables repeat what the capture shows, so that the small tree can show it too."""

    ids: ClassVar[dict[str, str]]
    """Of each simulated component, in this make's inventory."""
    names: ClassVar[dict[str, str]] = {}
    upload_uri: ClassVar[str]
    upload_property = "MultipartHttpPushUri"
    fetch_uri: ClassVar[str | None] = SIMPLE_UPDATE
    protocols: ClassVar[list[str]] = ["HTTP", "HTTPS"]
    fetch_info: ClassVar[dict[str, list[str]] | None] = None
    """The other parameters and their values, where it describes a fetch in an ActionInfo."""
    manager_resets: ClassVar[list[str]] = ["GracefulRestart", "ForceRestart"]
    resets_in_action_info = False
    links_own_image = True
    starts_at_once: tuple[str, ...] = ()

    def __init__(self, service: Service, system: str, manager: str) -> None:
        super().__init__(service)
        self.system, self.manager = system, manager
        self.running = dict.fromkeys(self.ids, "1.0")

    def path(self, component: str) -> str:
        return f"{INVENTORY}/{self.ids[component]}"

    def check_fetch(self, component: str, body: Json) -> None:
        only(body, "ImageURI", "TransferProtocol")

    def check(self, target: str, component: str, parameters: Json) -> None:
        if target != self.fetch_uri:
            self.check_upload(component, parameters)
            return
        if "TransferProtocol" in parameters:
            choice(parameters, "TransferProtocol", self.protocols)
        self.check_fetch(component, parameters)

    def check_upload(self, component: str, parameters: Json) -> None:
        raise NotImplementedError

    def _fetch(self, body: Json) -> Reply:
        return self._start(str(self.fetch_uri), body, body.get("ImageURI", ""))

    def _reset_manager(self, body: Json) -> None:
        choice(body, "ResetType", self.manager_resets)
        self.restart_bmc()

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", self.upload_uri): self._upload,
            ("POST", f"{self.manager}/Actions/Manager.Reset"): self._reset_manager,
            **({("POST", self.fetch_uri): self._fetch} if self.fetch_uri else {}),
        }

    def documents(self) -> Tree:
        """For the small tree."""
        fetch: Json = {"target": self.fetch_uri, "TransferProtocol@Redfish.AllowableValues": self.protocols}
        tree = resource(INVENTORY, "SoftwareInventoryCollection", Members=[])
        if self.fetch_info:
            path = f"{UPDATES}/SimpleUpdateActionInfo"
            fetch = {"target": self.fetch_uri, "@Redfish.ActionInfo": path}
            tree |= _action_info(path, ImageURI=[], TransferProtocol=self.protocols, **self.fetch_info)
        return tree | resource(
            UPDATES,
            "UpdateService.v1_11_0",
            FirmwareInventory=link(INVENTORY),
            Actions={_FETCH: fetch} if self.fetch_uri else {},
            **{self.upload_property: self.upload_uri},
        )

    def show(self, tree: Tree) -> None:
        """Over the capture or the small tree. A capture's other components stay, and so do its old tasks."""
        # The root of the GB300's capture is made up, and lacks these.
        lay(tree, ROOT, {"UpdateService": link(UPDATES), "Tasks": link(TASK_SERVICE)})
        self.tasks.show(tree)
        members = [each["@odata.id"] for each in tree[INVENTORY]["Members"]]
        for component, version in self.running.items():
            path = self.path(component)
            members = [*(each for each in members if not self.stands_for(each, component)), path]
            name = self.names.get(component, self.ids[component])
            tree.setdefault(path, resource(path, "SoftwareInventory.v1_9_0", Name=name, Updateable=True)[path])
            lay(tree, path, {"Version": version})
        lay(tree, INVENTORY, {"Members": list(map(link, members)), "Members@odata.count": len(members)})

        reset: Json = {"ResetType@Redfish.AllowableValues": self.manager_resets}
        if self.resets_in_action_info:
            reset = {"@Redfish.ActionInfo": f"{self.manager}/ResetActionInfo"}
            tree |= _action_info(f"{self.manager}/ResetActionInfo", ResetType=self.manager_resets)
        active = link(self.path("BMC")) if self.links_own_image else ...
        lay(tree, self.manager, {"Actions": {"#Manager.Reset": reset}, "Links": {"ActiveSoftwareImage": active}})

    def stands_for(self, path: str, component: str) -> bool:
        return path.rstrip("/") == self.path(component)


def _action_info(path: str, **parameters: list[str]) -> Tree:
    listed = [{"Name": name, **({"AllowableValues": values} if values else {})} for name, values in parameters.items()]
    return resource(path, "ActionInfo.v1_1_2", Parameters=listed)


class IdracFirmware(MakersFirmware):
    ids = {"BMC": "25227-{}__iDRAC.Embedded.1-1", "BIOS": "159-{}__BIOS.Setup.1-1", "NIC": "0-{}__NIC.Slot.2-1"}
    names = {"BMC": "Integrated Dell Remote Access Controller", "BIOS": "BIOS", "NIC": "Nvidia Network Adapter"}
    # bmclib's dell/firmware.go.
    _JOBS = {"BMC": "iDRAC with Lifecycle Controller", "BIOS": "BIOS", "NIC": "Network"}
    upload_uri = f"{UPDATES}/MultipartUpload"
    protocols = ["HTTP", "NFS", "CIFS", "TFTP", "HTTPS"]
    manager_resets = ["GracefulRestart"]

    def path(self, component: str) -> str:
        return f"{INVENTORY}/Installed-{self.ids[component].format(self.running[component])}"

    def stands_for(self, path: str, component: str) -> bool:
        return "/Installed-" in path and path.endswith(self.ids[component].partition("{}")[2])

    def show(self, tree: Tree) -> None:
        for path in [each for each in tree if any(self.stands_for(each, component) for component in self.ids)]:
            del tree[path]
        super().show(tree)
        times = {"SupportedValues": ["Immediate", "OnReset", "OnStartUpdateRequest"]}
        lay(tree, UPDATES, {"Actions": {_FETCH: {f"{APPLY_TIME}Support": times}}})

    def check_fetch(self, component: str, body: Json) -> None:
        only(body, "ImageURI", "TransferProtocol", APPLY_TIME)

    def check_upload(self, component: str, parameters: Json) -> None:
        choice(parameters, "Targets", [[]])
        choice(parameters, APPLY_TIME, ["Immediate", "OnReset"])

    def begin(self, target: str, component: str, parameters: Json) -> Json:
        task = self.tasks.start()
        job = {"JobType": "FirmwareUpdate", "JobState": "Downloading"}
        task |= {"Name": f"Firmware Update: {self._JOBS.get(component)}", "Oem": {"Dell": job}}
        self._at_once = parameters.get(APPLY_TIME) == "Immediate"
        return task

    def answer(self, task: Json) -> Reply:
        # dell/iDRAC-Redfish-Scripting#32: there is no body.
        return Reply(202, None, {"Location": task["@odata.id"]})

    def arrive(self, task: Json, component: str, version: str) -> None:
        if component in ("BMC", ""):
            super().arrive(task, component, version)
            task["Oem"]["Dell"]["JobState"] = "Completed"
            # dell/iDRAC-Redfish-Scripting#231: it restarts by itself.
            if "BMC" in self._staged:
                self.restart_bmc()
            return
        # dell/iDRAC-Redfish-Scripting#32 and #166: the job stays unfinished until the server restarts.
        task |= {"TaskState": "Starting", "Messages": [{"Message": "Task successfully scheduled."}]}
        task["Oem"]["Dell"]["JobState"] = "Scheduled"
        self._staged[component] = version
        # Dell's DeviceFirmwareMultipartUploadREDFISH.py.
        if self._at_once:
            self._service.world.record(self._service.name, event="restarted by its update")

    def start_with_server(self) -> None:
        super().start_with_server()
        for task in self.tasks.listed.values():
            if task.get("Oem", {}).get("Dell", {}).get("JobState") == "Scheduled":
                self.tasks.end(task, True)
                task["Oem"]["Dell"]["JobState"] = "Completed"


class IloFirmware(MakersFirmware):
    """HPE's "iLO Software/Firmware update service". An update has no task, only the state of that service."""

    ids = {"BMC": "1", "BIOS": "2"}
    names = {"BMC": "iLO 6", "BIOS": "System ROM"}
    upload_uri, upload_property = "/cgi-bin/uploadFile", "HttpPushUri"
    links_own_image = False
    state = "Idle"

    def _upload(self, parts: Json) -> Reply:
        choice({"sessionKey": parts.get("sessionKey", "").strip()}, "sessionKey", self._service.sessions.values())
        only(parts, "sessionKey", "parameters", "file")
        return self._start(self.upload_uri, json.loads(parts["parameters"]), parts["file"][:100])

    def check_upload(self, component: str, parameters: Json) -> None:
        only(parameters, "UpdateRepository", "UpdateTarget", "ETag", "Section")
        # Otherwise it would only store the file.
        choice(parameters, "UpdateTarget", [True])

    def begin(self, target: str, component: str, parameters: Json) -> Json:
        if self.state == "Updating":
            raise RedfishError(400, "ResourceInUse", "The update service is busy.")
        self.state = "Updating"
        self._service.world.record(self._service.name, event="update started")
        return {}

    def answer(self, task: Json) -> Reply:
        return Reply(200, {})

    def arrive(self, task: Json, component: str, version: str) -> None:
        super().arrive(task, component, version)
        self.state = "Complete" if task["TaskState"] == "Completed" else "Error"

    def restart_bmc(self) -> None:
        self.state = "Idle"
        super().restart_bmc()

    def show(self, tree: Tree) -> None:
        super().show(tree)
        lay(tree, UPDATES, {"Oem": {"Hpe": {"State": self.state}}})


class XccFirmware(MakersFirmware):
    ids = {"BMC": "BMC-Primary", "BIOS": "UEFI"}
    upload_uri = "/mfwupdate"
    protocols = ["TFTP", "SFTP", "HTTPS", "HTTP"]
    fetch_info = {"Targets": [f"{INVENTORY}/BMC-Backup"]}

    def check_upload(self, component: str, parameters: Json) -> None:
        # libredfish's lenovo.rs.
        choice(parameters, "Targets", [[]])
        choice(parameters, APPLY_TIME, ["Immediate"])


class SupermicroFirmware(MakersFirmware):
    ids = {"BMC": "BMC", "BIOS": "BIOS"}
    upload_uri = f"{UPDATES}/upload"
    protocols = ["HTTP", "HTTPS", "FTP"]
    fetch_info = {"Targets": [f"{INVENTORY}/BMC", f"{INVENTORY}/BIOS", rf"{INVENTORY}/CPLD_Backplane_(\d+)"]}
    manager_resets = ["GracefulRestart"]

    def check_fetch(self, component: str, body: Json) -> None:
        choice(body, "Targets", [[self.path(component)]])

    def check_upload(self, component: str, parameters: Json) -> None:
        # libredfish's supermicro.rs, and bmclib's supermicro/x12.go.
        choice(parameters, "Targets", [[self.manager if component == "BMC" else f"{self.system}/Bios"]])
        choice(parameters, APPLY_TIME, ["Immediate"])
        flags = parameters.get("Oem", {}).get("Supermicro", {}).get(component, {})
        choice(flags, "PreserveCfg" if component == "BMC" else "PreserveSMBIOS", [True])


class DgxFirmware(MakersFirmware):
    ids = {"BMC": "HostBMC_0", "BIOS": "HostBIOS_0", "GPU": "HGX_FW_GPU_SXM_1"}
    upload_uri, fetch_uri = f"{UPDATES}/upload", f"{UPDATES}/Actions/SimpleUpdate"
    protocols = ["HTTP", "FTP", "HTTPS"]
    fetch_info = {"User": [], "Password": []}
    manager_resets, resets_in_action_info = ["ForceRestart"], True
    links_own_image = False

    def check_fetch(self, component: str, body: Json) -> None:
        # The capture's SimpleUpdateActionInfo.
        super().check_fetch(component, body)
        choice(body, "TransferProtocol", self.protocols)

    def check_upload(self, component: str, parameters: Json) -> None:
        # nvfwupd's dgx_rftarget.py.
        choice({"Targets": [], **parameters}, "Targets", [[f"{INVENTORY}/HGX_0"] if component == "GPU" else []])


class Gh200Firmware(MakersFirmware):
    ids = {"BMC": "FW_BMC_0", "GPU": "HGX_FW_GPU_0"}
    upload_uri, fetch_uri = f"{UPDATES}/update-multipart", None
    resets_in_action_info = True

    def check_upload(self, component: str, parameters: Json) -> None:
        # libredfish's nvidia_gh200.rs.
        only(parameters, "ForceUpdate")


class Gb300Firmware(Gh200Firmware):
    def check_upload(self, component: str, parameters: Json) -> None:
        # nvfwupd's gb200_rftarget.py.
        choice(parameters, "Targets", [[f"{ROOT}/Chassis/HGX_Chassis_0"] if component == "GPU" else []])

    def show(self, tree: Tree) -> None:
        super().show(tree)
        lay(tree, ROOT, {"Product": "NVIDIA GB300"})
