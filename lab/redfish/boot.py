"""The boot override and the virtual CD drive of one system."""

from collections.abc import Callable

from lab.redfish.service import Handler, Json, RedfishError, choice, collection, only, resource

INSTALLER_URL = "https://images.example.org/compute.iso"
ENABLED, TARGET = "BootSourceOverrideEnabled", "BootSourceOverrideTarget"


class Override:
    def __init__(self, faulty: Callable[[str], bool], targets: list[str], modes: list[str] | None = None) -> None:
        self._faulty = faulty
        self._targets = targets
        self._modes = modes or ["Disabled", "Once", "Continuous"]
        self.enabled, self.target = "Disabled", "None"

    def arm(self, target: str) -> None:
        self.enabled, self.target = "Once", target

    def use(self) -> str:
        """Where this boot goes."""
        target = "None" if self.enabled == "Disabled" else self.target
        if self.enabled == "Once":
            self.enabled, self.target = "Disabled", "None"
        ignored = self._faulty("ignore_override") or (target in ("Cd", "UsbCd") and self._faulty("ignore_cd_override"))
        return "None" if ignored else target

    def patch(self, body: Json) -> None:
        only(body, "Boot")
        boot = body.get("Boot", {})
        only(boot, ENABLED, TARGET)
        target = choice(boot, TARGET, self._targets) if TARGET in boot else self.target
        enabled = choice(boot, ENABLED, self._modes) if ENABLED in boot else self.enabled
        if self._faulty("strict_override") and ENABLED in boot and target == "None":
            raise RedfishError(400, "PropertyValueConflict", "The override cannot be changed while its target is None.")
        self.enabled, self.target = enabled, target

    def document(self) -> Json:
        return {ENABLED: self.enabled, TARGET: self.target, f"{TARGET}@Redfish.AllowableValues": self._targets}


class Drive:
    def __init__(self) -> None:
        self.image: str | None = None

    def _insert(self, body: Json) -> None:
        only(body, "Image", "Inserted", "WriteProtected")
        if self.image:
            raise RedfishError(500, "GeneralError", "VRM0012: The Virtual Media image server is already connected.")
        if body.get("Image") != INSTALLER_URL:
            raise RedfishError(400, "ResourceMissingAtURI", "RAC0720: Unable to locate the ISO or IMG image file.")
        self.image = body["Image"]

    def eject(self, body: Json) -> None:
        only(body)
        if not self.image:
            raise RedfishError(500, "GeneralError", "VRM0009: No Virtual Media devices are currently connected.")
        self.image = None

    def writes(self, path: str) -> dict[tuple[str, str], Handler]:
        return {
            ("POST", f"{path}/Actions/VirtualMedia.InsertMedia"): self._insert,
            ("POST", f"{path}/Actions/VirtualMedia.EjectMedia"): self.eject,
        }

    def documents(self, path: str) -> dict[str, Json]:
        actions = {f"#{target.rpartition('/')[2]}": {"target": target} for _, target in self.writes(path)}
        name = self.image and self.image.rpartition("/")[2]
        state = {"Image": self.image, "ImageName": name, "Inserted": bool(self.image), "MediaTypes": ["CD", "DVD"]}
        return {
            **collection(path.rpartition("/")[0], "VirtualMedia", [path]),
            **resource(path, "VirtualMedia.v1_6_1", Actions=actions, **state),
        }
