"""The two interfaces through which a GPU offers vGPUs: mediated devices, and NVIDIA's attributes on each VF."""

from __future__ import annotations

import re
import uuid

from ..pci.sysfs import Function, read_text

_NAMESPACE = uuid.UUID("0c6d9a52-5f0e-4c37-9b6b-7d1f3a4e8c21")
CURRENT_TYPE = "nvidia/current_vgpu_type"


def uses_attributes(parent: Function) -> bool:
    return (parent.path / CURRENT_TYPE).exists()


def mdev_uuid(parent: Function, index: int) -> str:
    """The same at every boot, because guests are defined with it."""
    return str(uuid.uuid5(_NAMESPACE, f"{parent.address}/{index}"))


def mdevs(parent: Function) -> dict[str, str]:
    """The type of each of its mediated devices, by UUID."""
    return {path.name: path.parents[1].name for path in parent.path.glob("mdev_supported_types/*/devices/*")}


def mdev_nodes(parent: Function, mdev: str) -> list[str]:
    path = parent.path / mdev
    group = [f"/dev/vfio/{(path / 'iommu_group').readlink().name}"] if (path / "iommu_group").is_symlink() else []
    return [*group, *(f"/dev/vfio/devices/{node.name}" for node in path.glob("vfio-dev/vfio*"))]


def offered_types(parent: Function) -> dict[str, str]:
    """Each type's name, by its id."""
    if uses_attributes(parent):
        return dict(re.findall(r"(?m)^\s*(\d+)\s*:\s*(.*\S)", parent.attribute("nvidia/creatable_vgpu_types") or ""))
    return {path.name: read_text(path / "name") or path.name for path in parent.path.glob("mdev_supported_types/*")}


def is_called(type_id: str, name: str, wanted: str) -> bool:
    """By id, by name, or by a name without its brand, like L40S-12Q."""
    return wanted.lower() in (type_id.lower(), name.lower(), name.split()[-1].lower())
