"""Looks at the host. It asks neither libvirt nor the network, so the hook and the gate can use it."""

from __future__ import annotations

import time
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .._host.pci.sysfs import Function, card_of
from . import host
from .seen import Seen
from .states import Entry

if TYPE_CHECKING:
    from .._host.pci.holders import Holder


def functions_of(address: str, enrolled: Container[str]) -> list[Function]:
    """Itself, and the functions of its card that have no entry of their own."""
    return [
        each for each in Function(address).card_functions() if each.address == address or each.address not in enrolled
    ]


def holders_of(address: str, enrolled: Container[str]) -> list[Holder]:
    # Here, because the hook never needs it.
    from .._host.pci.holders import OpenNodes

    nodes = OpenNodes()
    return [each for function in functions_of(address, enrolled) for each in nodes.vfio_holders(function)]


def observe(address: str, entries: Mapping[str, Entry], at_work: bool, with_holders: bool = False) -> Seen:
    function = Function(address)
    return Seen(
        boot_id=host.boot_id(),
        now=time.monotonic(),
        identity=function.identity,
        on_vfio=function.on_vfio,
        at_work=at_work,
        mark=host.read_mark(address),
        siblings=[each for other, each in entries.items() if other != address and card_of(other) == card_of(address)],
        holders=holders_of(address, entries) if with_holders else (),
    )


@contextmanager
def observing(address: str, entries: Mapping[str, Entry], with_holders: bool = False) -> Iterator[Seen]:
    """No work of ours begins on the device meanwhile, so none is taken for a tenant."""
    with host.keeping_work_off(address) as at_work:
        yield observe(address, entries, at_work, with_holders)
