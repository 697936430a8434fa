"""Puts a drive's namespaces as they should be, whatever a tenant has made of them."""

from __future__ import annotations

from ..._host.devices.nvme import EVERY_NAMESPACE, Drive, Namespace, Shape
from ...errors import AccelError

_NO_ERASE = 0


def shapes(drive: Drive) -> list[Shape]:
    return [namespace.shape for namespace in drive.namespaces()]


def format_each(drive: Drive, wanted: dict[int, Shape], secure_erase: int) -> None:
    if wanted and drive.facts().formats_all_at_once:
        wanted = {EVERY_NAMESPACE: next(iter(wanted.values()))}
    for number, shape in wanted.items():
        drive.format(number, shape, secure_erase)


def _attach_all(drive: Drive) -> list[Namespace]:
    namespaces = drive.namespaces()
    numbers = {namespace.number for namespace in namespaces}
    for number in sorted(numbers - set(drive.attached())):
        drive.attach(number)
    if not numbers or numbers - set(drive.attached()):
        raise AccelError("not all of its namespaces can be reached", "Have the drive checked.")
    return namespaces


def _delete_all(drive: Drive) -> None:
    for namespace in drive.namespaces():
        drive.delete(namespace.number)


def span(drive: Drive) -> list[Namespace]:
    """One namespace over the whole drive, so that an erase reaches the blocks of any that were deleted."""
    _delete_all(drive)
    drive.create(drive.shape_of_free_space())
    namespaces, left = _attach_all(drive), drive.facts().unallocated
    if left >= namespaces[0].block_size:
        raise AccelError(f"{left} of its bytes are in no namespace, so they cannot be erased", "Leave the drive out.")
    return namespaces


def restore(drive: Drive, layout: list[Shape]) -> list[Namespace]:
    found = drive.namespaces()
    if len(found) == len(layout):
        pairs = [(each, shape) for each, shape in zip(found, layout) if each.shape[1:3] != shape[1:3]]
        if pairs:
            _attach_all(drive)
            format_each(drive, {each.number: shape for each, shape in pairs}, _NO_ERASE)
    if shapes(drive) != layout and drive.facts().manages_namespaces:
        _delete_all(drive)
        for shape in layout:
            drive.create(shape)
    if shapes(drive) != layout:
        raise AccelError("its namespaces cannot be made as they were at enrolment", "Have the drive checked.")
    return _attach_all(drive)
