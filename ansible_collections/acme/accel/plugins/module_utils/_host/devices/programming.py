"""Brings FPGAs that the host keeps to one bitstream."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ... import commands
from ...errors import AccelError, about
from ..pci.holders import OpenNodes
from ..pci.sysfs import Function, card_of
from . import bitstreams
from .fpgas import Fpga, fpga_for

LOAD_TIME_LIMIT = 600


def _run(command: list[str]) -> tuple[int, str]:
    done = commands.attempt(*command, timeout=LOAD_TIME_LIMIT)
    return done.returncode, " ".join((done.stderr.strip() or done.stdout).split())[-300:] or "it said nothing"


def _check_is_the_hosts(fpga: Fpga, enrolled: Collection[str]) -> None:
    function = fpga.function
    if not function.exists():
        raise AccelError("there is no such device", "List the devices with acme.accel.pci_info.")
    # A bitstream replaces the logic behind every function of the card.
    for path in sorted(function.path.parent.glob(f"{card_of(function.address)}.*")):
        subject = "it" if path.name == function.address else f"{path.name}, on the same card,"
        if path.name in enrolled:
            raise AccelError(f"{subject} is enrolled for tenants", "Nothing was changed. Leave the device out.")
        if Function(path.name).on_vfio:
            raise AccelError(f"{subject} is on VFIO", "Nothing was changed. Give it back with acme.accel.vfio_binding.")
    if function.driver != fpga.DRIVER:
        raise AccelError(
            f"it is on {function.driver or 'no driver'}, and {fpga.bitstream.path} is for a card on {fpga.DRIVER}",
            "Nothing was changed. Check the address and the image.",
        )


def _check_is_idle(fpga: Fpga) -> None:
    if fpga.function.number("sriov_numvfs"):
        raise AccelError("it has live virtual functions", "Nothing was changed. Remove them first.")
    for holder in OpenNodes().holders(*fpga.nodes()):
        raise AccelError(f"it is open in {holder}", "Nothing was changed. Stop that first.")


def program(addresses: list[str], image: str, enrolled: Collection[str], check_mode: bool) -> dict[str, Any]:
    bitstream = bitstreams.read(image)
    before, stale = {}, []
    for address in addresses:
        with about(address):
            fpga = fpga_for(Function(address), bitstream)
            _check_is_the_hosts(fpga, enrolled)
            fpga.wait_until_ready()
            loaded = fpga.loaded()
            before[address] = loaded and str(loaded)
            if loaded != bitstream.id:
                _check_is_idle(fpga)
                fpga.check_fit()
                fpga.tool()
                stale.append(fpga)

    for fpga in [] if check_mode else stale:
        with about(fpga.function.address):
            fpga.load(_run)
    return {
        "changed": bool(stale),
        "id": str(bitstream.id),
        "sha256": bitstream.sha256,
        "diff": {"before": before, "after": dict.fromkeys(addresses, str(bitstream.id))},
    }
