"""Finds a BMC's system, and the accelerators in it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..errors import AccelError
from .documents import Document, link, string

if TYPE_CHECKING:
    from .session import Session

_PROCESSOR_KINDS = {"GPU": "gpu", "FPGA": "fpga"}
_DPU_NAME = re.compile(r"bluefield|\b[DI]PU\b", re.IGNORECASE)


def find_system(session: Session) -> Document:
    if session.address.system:
        return session.get(session.address.system)
    systems = session.members(session.root, "Systems")
    # A GPU baseboard or a DPU may be listed beside the server.
    systems = [each for each in systems if "Bios" in each and string(each, "SystemType") != "DPU"] or systems
    if len(systems) != 1:
        raise AccelError(
            f"the BMC at {session.address.origin} has {len(systems)} systems",
            "Add the system's path to the address: " + (", ".join(str(link(s)) for s in systems) or "it lists none."),
        )
    return systems[0]


def describe_system(system: Document) -> dict[str, Any]:
    return {
        "path": link(system),
        "manufacturer": string(system, "Manufacturer"),
        "model": string(system, "Model"),
        "serial": string(system, "SerialNumber"),
        "power": string(system, "PowerState"),
        "boot_progress": string(system, "BootProgress", "LastState"),
        "health": string(system, "Status", "Health"),
    }


def find_devices(session: Session) -> list[dict[str, Any]]:
    """One entry for each physical accelerator, however many resources stand for it."""
    found: list[tuple[str | None, Document]] = []
    for system in session.members(session.root, "Systems"):
        for processor in session.members(system, "Processors"):
            found.append((_PROCESSOR_KINDS.get(string(processor, "ProcessorType") or ""), processor))
    for chassis in session.members(session.root, "Chassis"):
        for part in [chassis, *session.members(chassis, "PCIeDevices")]:
            is_dpu = _DPU_NAME.search(f"{string(part, 'Name')} {string(part, 'Model')}") and string(
                part, "SerialNumber"
            )
            found.append(("dpu" if is_dpu else None, part))

    devices: dict[str | None, dict[str, Any]] = {}
    for kind, document in found:
        if kind:
            serial = string(document, "SerialNumber")
            model, firmware = string(document, "Model"), string(document, "FirmwareVersion")
            entry = {"kind": kind, "serial": serial, "model": model, "firmware": firmware, "path": link(document)}
            devices.setdefault(serial or link(document), entry)
    return list(devices.values())
