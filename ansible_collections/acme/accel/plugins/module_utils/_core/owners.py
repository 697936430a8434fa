"""Those who hand devices to tenants, and how each names its providers."""

from __future__ import annotations

NOVA, CYBORG, LIBVIRT = "nova", "cyborg", "libvirt"


def provider_name(hypervisor: str, address: str) -> str:
    """Nova's own name for a PCI device's provider. It attaches no device for any other."""
    return f"{hypervisor}_{address.upper()}"


def has_cyborgs_uuid(name: str, provider_uuid: str) -> bool:
    """Most of Cyborg's drivers set no trait, and its name for a device can be Nova's too."""
    # Here, because libvirt's hook imports this file, and must start quickly.
    import uuid

    return provider_uuid == str(uuid.uuid3(uuid.NAMESPACE_DNS, name))
