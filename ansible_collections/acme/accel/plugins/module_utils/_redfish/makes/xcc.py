"""Lenovo's XClarity Controller."""

from __future__ import annotations

from ..documents import Document, link, string
from ..stage import Stage
from .standard import Make

# Lenovo's REST API guide. BootingOSOrInUndetectedOS is also what a server with nothing to boot says.
_BY_STATUS = {
    "SystemOn_StartingUEFI": Stage.SELF_TEST,
    "SystemRunningInUEFI": Stage.FIRMWARE,
    "SystemRunningInSetup": Stage.SETUP,
    "OSBooted": Stage.OS,
}


class Xcc(Make):
    may_say_setup = True

    def is_this(self) -> bool:
        return self._is_branded("Lenovo")

    def own_stage(self, system: Document) -> Stage:
        return _BY_STATUS.get(string(system, "Oem", "Lenovo", "SystemStatus") or "", Stage.UNKNOWN)

    @property
    def warm_resets(self) -> tuple[str, ...]:
        # libredfish's lenovo.rs: ForceRestart can hang an SR675 V3 OVX. On any other it is the last resort.
        hangs = string(self.system, "SKU") == "7D9RCTOLWW" or "SR675 V3" in (string(self.system, "Model") or "")
        return ("GracefulRestart",) if hangs else ("GracefulRestart", "ForceRestart")

    def takes_images(self, drive: Document) -> bool:
        # bmclib's providers/lenovo: these slots hold uploads.
        return not (string(drive, "Id") or "").startswith("RDOC")

    def _targets(self, component: Document) -> list[str | None]:
        # The package says what it is for. Only the spare image is named, or the one that runs would be written.
        return [link(component)] if string(component, "Id") == "BMC-Backup" else []

    def upload_parameters(self, component: Document) -> Document:
        # libredfish's lenovo.rs.
        return {"Targets": self._targets(component), "@Redfish.OperationApplyTime": "Immediate"}

    def fetch_parameters(self, component: Document, image: str) -> Document:
        targets = self._targets(component)
        return {"ImageURI": image, **({"Targets": targets} if targets else {})}
