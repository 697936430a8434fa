"""Supermicro's own BMC. sushy knows that its virtual drive is `UsbCd`."""

from __future__ import annotations

from ..documents import Document, link, string
from .standard import Make

# What an update is told to keep: the BMC's address, users and certificate, and the BIOS's settings.
_KEPT = {
    "BMC": ("PreserveCfg", "PreserveSdr", "PreserveSsl"),
    "BIOS": ("PreserveME", "PreserveNVRAM", "PreserveSMBIOS"),
}


class Supermicro(Make):
    # OpenStack story 2008252: it forgets the mode otherwise.
    sends_boot_mode = True
    # bmclib's supermicro/x12.go: its progress ends with the self-test.
    may_say_setup = False

    def is_this(self) -> bool:
        return self._is_branded("Supermicro") or (string(self.system, "Manufacturer") or "").lower() == "supermicro"

    @property
    def false_targets(self) -> tuple[str, ...]:
        # sushy's system.py, in a change that 5.14 lacks: on the Arm models the virtual drive is `Cd`.
        return ("UsbCd",) if (string(self.system, "Model") or "").upper().startswith("ARS-") else ()

    def upload_parameters(self, component: Document) -> Document:
        # libredfish's supermicro.rs.
        name = string(component, "Id") or ""
        target = {"BMC": link(self.manager), "BIOS": f"{link(self.system)}/Bios"}.get(name) or link(component)
        kept = {"Oem": {"Supermicro": {name: dict.fromkeys(_KEPT[name], True)}}} if name in _KEPT else {}
        return {"Targets": [target], "@Redfish.OperationApplyTime": "Immediate", **kept}
