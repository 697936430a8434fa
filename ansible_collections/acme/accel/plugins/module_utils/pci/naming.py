"""What a device is, from its numeric ids alone, so that no name moves when a database does."""

from __future__ import annotations

# These are part of trait names in users' clouds: adding one renames that vendor's traits.
VENDORS = {
    "1002": "amd",
    "10de": "nvidia",
    "10ee": "xilinx",
    "1172": "altera",
    "15b3": "mellanox",
    "1da3": "habana",
    "1dd8": "pensando",
    "8086": "intel",
}
RESOURCE_CLASSES = {
    "gpu": "PGPU",
    "fpga": "FPGA",
    "dpu": "CUSTOM_DPU",
    "nvme": "CUSTOM_NVME",
    "switch": "CUSTOM_SWITCH",
    "accelerator": "CUSTOM_ACCELERATOR",
}

_BMC_GRAPHICS_VENDORS = ("102b", "1a03")
_INTEL_FPGAS = ("09c4", "0b2b", "0b30", "bcbd", "bcc0", "bcce")
_DPUS = {"15b3": ("a2d2", "a2d6", "a2dc"), "8086": ("1452",)}


def kind_of(vendor_id: str, device_id: str, pci_class: str) -> str | None:
    """None for anything that is not known to be an accelerator."""
    if vendor_id in ("10ee", "1172") or (vendor_id == "8086" and device_id in _INTEL_FPGAS):
        return "fpga"
    if device_id in _DPUS.get(vendor_id, ()):
        return "dpu"
    if (vendor_id, pci_class) == ("10de", "0680"):
        return "switch"
    if pci_class.startswith("03") and vendor_id not in _BMC_GRAPHICS_VENDORS:
        return "gpu"
    if pci_class == "1200" and vendor_id == "1002":
        return "gpu"
    return {"0108": "nvme", "1200": "accelerator", "0b40": "accelerator"}.get(pci_class)


def traits_of(kind: str, vendor_id: str, device_id: str) -> list[str]:
    make = f"CUSTOM_{kind}_{VENDORS.get(vendor_id, vendor_id)}".upper()
    return [make, f"{make}_{device_id.upper()}"]
