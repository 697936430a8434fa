"""What a PCI function is, from its numeric ids. A host and its BMC are read by the same rules."""

from __future__ import annotations

VENDOR = "vendor"
"""In place of the scrub steps of a shared device."""

_BMC_GRAPHICS_VENDORS = ("102b", "1a03")
_INTEL_FPGAS = ("09c4", "0b2b", "0b30", "bcbd", "bcc0", "bcce")
_DPUS = {"15b3": ("a2d2", "a2d6", "a2dc"), "8086": ("1452",), "1dd8": ("1002", "1004")}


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
