"""cyborg-agent's settings, or why it cannot have them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._core.owners import CYBORG
from ..module_utils.errors import AccelError
from .nova_config import refusals
from .nova_config.files import Destination, lines_of, plain, text_of
from .nova_config.theirs import entries, matched

Device = Mapping[str, Any]
# The only driver that takes addresses.
PCI_DRIVER = "pci_driver"
# Each of these takes every device of its vendor and kind that the host has.
_VENDOR_DRIVERS = {
    ("10de", "gpu"): "nvidia_gpu_driver",
    ("10ee", "fpga"): "xilinx_fpga_driver",
    ("8086", "fpga"): "intel_fpga_driver",
    ("1bd4", "fpga"): "inspur_fpga_driver",
    ("1bd4", "nvme"): "inspur_nvme_ssd_driver",
    ("19e5", "accelerator"): "huawei_ascend_driver",
}


def _their_drivers(destination: Destination) -> list[str]:
    lines = [each["value"] for each in destination.theirs if each["option"] == "enabled_drivers"]
    return lines[-1].replace(",", " ").split() if lines else []


def _vendor_driver(device: Device, drivers: Collection[str]) -> str | None:
    driver = _VENDOR_DRIVERS.get((device["vendor_id"], device["kind"]))
    return driver if driver in drivers else None


def _refusals(devices: Sequence[Device], destination: Destination, nova: Mapping[str, Any]) -> Iterator[str]:
    drivers, whitelist = _their_drivers(destination), entries(destination.theirs, "device_spec")
    others = {device["address"]: device for device in devices if device["owner"] != CYBORG}
    for address, device in others.items():
        if driver := _vendor_driver(device, drivers):
            yield (
                f"{address} is declared for {device['owner']}, but Cyborg's {driver} takes every such device. "
                "Take it from enabled_drivers."
            )
    for line in whitelist:
        taken = [each for each in matched(line, nova["functions"]) if others.keys() & {each["address"], each["parent"]}]
        if taken:
            yield f"Cyborg's whitelist in {line.place} matches {taken[0]['address']}, which is another's. Narrow it."
        elif PCI_DRIVER not in drivers:
            yield f"Cyborg's whitelist in {line.place} would come into force. Enable {PCI_DRIVER}, or remove it."
    novas = [spec for spec in entries(nova["settings"], "device_spec") if not spec.is_ours]
    yield from refusals.of_overlaps(novas, [each for each in devices if each["owner"] == CYBORG], nova["functions"])


def _text(devices: Sequence[Device], destination: Destination, hypervisor: str) -> str:
    drivers = _their_drivers(destination)
    whitelist = [
        {"address": device["address"], "vendor_id": device["vendor_id"], "product_id": device["device_id"]}
        for device in devices
        if not _vendor_driver(device, drivers)
    ]
    # Even with no device left: by default Cyborg offers a fake one.
    enabled = [] if PCI_DRIVER in drivers else [f"enabled_drivers = {','.join([*map(plain, drivers), PCI_DRIVER])}"]
    return text_of(
        {
            # Or the agent goes by the host's own idea of its name, which need not be Nova's.
            "agent": [*enabled, f"resource_provider_name = {plain(hypervisor)}"],
            "pci": [*lines_of("passthrough_whitelist", whitelist), *destination.carried("passthrough_whitelist")],
        }
    )


def agent_settings(
    devices: Sequence[Device],
    *,
    hypervisor: str,
    agent: Mapping[str, Any],
    nova: Mapping[str, Any],
    file: str,
    overrides: Sequence[Mapping[str, Any]] | None = None,
    leaving: Collection[str] = (),
) -> dict[str, Any]:
    """`devices` are all that are declared, whoever owns them. `overrides` are kolla's settings, where it deploys."""
    if not agent["installed"]:
        return {"text": None, "problems": ["It has no cyborg-agent. Deploy that, and run again."]}
    destination = Destination(file, overrides is not None, agent["settings"] if overrides is None else overrides)
    offered = [each for each in devices if each["owner"] == CYBORG and each["address"] not in leaving]
    try:
        return {"text": _text(offered, destination, hypervisor), "problems": [*_refusals(devices, destination, nova)]}
    except AccelError as error:
        return {"text": None, "problems": [str(error)]}
