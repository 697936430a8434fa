"""What a device is called, from its numeric ids alone, so that no name moves when a database does."""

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


def traits_of(kind: str, vendor_id: str, device_id: str) -> list[str]:
    make = f"CUSTOM_{kind}_{VENDORS.get(vendor_id, vendor_id)}".upper()
    return [make, f"{make}_{device_id.upper()}"]
