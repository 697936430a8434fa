"""Splits a device into virtual functions or vGPUs. One script does that, now and at every boot."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import commands
from ...errors import AccelError, about
from ...files import write_durably
from ..boot import units
from ..devices import vgpu
from . import drivers, sysfs
from .guards import Guards
from .holders import OpenNodes
from .sysfs import Function, read_text

SCRIPTS = Path("/etc/acme-accel/shared")
SRIOV_MANAGE = Path("/usr/lib/nvidia/sriov-manage")
_UNIT = """\
[Unit]
Description=Make the virtual functions of {address}
After=systemd-udev-trigger.service nvidia-vgpud.service nvidia-vgpu-mgr.service
Before=libvirtd.service virtqemud.service nova-compute.service openstack-nova-compute.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh {script}
TimeoutStartSec=300

[Install]
WantedBy=multi-user.target
"""


@dataclass(frozen=True)
class Share:
    count: int
    vgpu_type: str | None


class SharedDevice:
    def __init__(self, address: str, wanted: Share) -> None:
        self._device = Function(address)
        self._wanted = wanted
        self._script = SCRIPTS / f"{address}.sh"
        self._unit = f"accel-shared-{address}.service", _UNIT.format(address=address, script=self._script)
        self._resolved: str | None = None
        self._most = self._device.number("sriov_totalvfs") or 0
        # A GPU that is capable of SR-IOV may still offer its vGPUs itself.
        self._uses_vfs = self._most > 0 and not (wanted.vgpu_type and vgpu.offered_types(self._device))

    def _parents(self) -> list[Function]:
        return [*self._device.virtual_functions(), self._device]

    def parts(self) -> list[dict[str, Any]]:
        """What a tenant could be given now."""
        found: list[dict[str, Any]] = []
        for parent in self._parents():
            found += [
                {"address": parent.address, "mdev": key, "vgpu_type": kind}
                for key, kind in sorted(vgpu.mdevs(parent).items())
            ]
            if vgpu.uses_attributes(parent):
                kind = parent.attribute(vgpu.CURRENT_TYPE)
                found += [] if kind in (None, "0") else [{"address": parent.address, "mdev": None, "vgpu_type": kind}]
            elif parent.is_vf and not vgpu.offered_types(parent):
                found.append({"address": parent.address, "mdev": None, "vgpu_type": None})
        return [{**part, "device_id": Function(part["address"]).device_id} for part in found]

    def _offered_types(self) -> dict[str, str]:
        return {key: name for parent in self._parents() for key, name in vgpu.offered_types(parent).items()}

    def _type_id(self) -> str | None:
        """NVIDIA lists a type only while another can be made, so the script remembers what a name stood for."""
        wanted = self._wanted.vgpu_type
        if wanted and not self._resolved:
            known = re.findall(rf"(?m)^# type {re.escape(wanted)} is (\S+)$", read_text(self._script) or "")
            in_use = [wanted for part in self.parts() if part["vgpu_type"] == wanted]
            listed = [key for key, name in self._offered_types().items() if vgpu.is_called(key, name, wanted)]
            self._resolved = next(iter(known or in_use or listed), None)
        return self._resolved

    def _is_as_wanted(self) -> bool:
        parts, wanted = self.parts(), self._wanted
        if wanted.vgpu_type:
            return [part["vgpu_type"] for part in parts] == [self._type_id() or "unknown"] * wanted.count
        functions = self._device.virtual_functions()
        return len(functions) == len(parts) == wanted.count and all(each.on_vfio for each in functions)

    def _is_kept(self) -> bool:
        if not self._wanted.count:
            return not self._script.exists()
        return read_text(self._script) == self._text().strip() and units.is_installed(*self._unit)

    def check(self, guards: Guards, nodes: OpenNodes) -> dict[str, Any] | None:
        """Fail if the change is unsafe. Return its diff, or None if there is none."""
        device, wanted = self._device, self._wanted
        if not device.exists():
            raise AccelError("there is no such device", "List the devices with acme.accel.pci_info.")
        if not self._is_as_wanted():
            # A mediated device's types are listed even while it is full, so a typo need cost no teardown.
            listed = any(vgpu.offered_types(each) and not vgpu.uses_attributes(each) for each in self._parents())
            if wanted.vgpu_type and wanted.count and listed and not self._type_id():
                raise self._no_such_type()
            blockers = self._blockers(guards, nodes)
            if blockers:
                raise AccelError("; ".join(blockers), "Nothing was changed. Put that right, and run again.")
        elif self._is_kept():
            return None
        before = {"count": len(self.parts()), "at_boot": self._script.exists()}
        return {
            "before": before,
            "after": {"count": wanted.count, "vgpu_type": wanted.vgpu_type, "at_boot": bool(wanted.count)},
        }

    def _blockers(self, guards: Guards, nodes: OpenNodes) -> list[str]:
        device, wanted = self._device, self._wanted
        found = guards.host_blockers(device)
        if wanted.count and (device.on_vfio or not device.driver):
            found.append(f"it is on {device.driver or 'no driver'}, and only its own driver can split it")
        if self._uses_vfs and wanted.count > self._most:
            found.append(f"it has at most {self._most} virtual functions")
        if wanted.count and not self._most and not (wanted.vgpu_type and vgpu.offered_types(device)):
            found.append("it offers neither SR-IOV nor vGPUs")
        for parent in self._parents():
            if parent.is_vf:
                found += [f"{parent.address}: {blocker}" for blocker in guards.blockers(parent)]
            held = [node for mdev in vgpu.mdevs(parent) for node in vgpu.mdev_nodes(parent, mdev)]
            found += [f"a vGPU of {parent.address} is held by {holder}" for holder in nodes.holders(*held)]
        return found

    def _enabling(self) -> list[str]:
        """The script's start: it waits for the driver, and leaves alone another card that has the address."""
        device = self._device
        lines = [
            "# Written by acme.accel.",
            "set -e",
            f"cd {shlex.quote(str(device.path))}",
            f'[ "$(cat vendor) $(cat device)" = "0x{device.vendor_id} 0x{device.device_id}" ] || exit 0',
            'await() { for _ in $(seq 120); do "$@" && return; sleep 1; done; return 1; }',
            "await test -e driver",
        ]
        if not self._uses_vfs:
            return lines
        if device.driver == "nvidia":
            return [*lines, f"[ -e virtfn0 ] || await {SRIOV_MANAGE} -e {device.address}"]
        # With no probe, no host driver ever sees a plain virtual function.
        return [
            *lines,
            f"echo {int(bool(self._wanted.vgpu_type))} > sriov_drivers_autoprobe",
            f"[ -e virtfn0 ] || {{ enable() {{ echo {self._wanted.count} > sriov_numvfs; }}; await enable; }}",
        ]

    def _text(self) -> str:
        lines, kind = self._enabling(), self._type_id()
        functions = self._device.virtual_functions()
        if kind:
            lines.append(f"# type {self._wanted.vgpu_type} is {kind}")
        for index in range(self._wanted.count):
            parent, where = (functions[index], f"virtfn{index}") if self._uses_vfs else (self._device, ".")
            if not kind:
                lines += [
                    f"modprobe {drivers.vfio_module(parent)}",
                    f"echo {parent.driver} > {where}/driver_override",
                    f"[ -e {where}/driver ] || echo {parent.address} > {sysfs.SYS}/bus/pci/drivers_probe",
                ]
            elif vgpu.uses_attributes(parent):
                current = f"{where}/{vgpu.CURRENT_TYPE}"
                lines += [f"await test -e {current}", f'[ "$(cat {current})" = {kind} ] || echo {kind} > {current}']
            else:
                mdev, offer = vgpu.mdev_uuid(parent, index), shlex.quote(f"{where}/mdev_supported_types/{kind}")
                lines += [f"await test -e {offer}", f"[ -e {offer}/devices/{mdev} ] || echo {mdev} > {offer}/create"]
        return "\n".join(lines) + "\n"

    def _tear_down(self) -> None:
        for parent in self._parents():
            for mdev in vgpu.mdevs(parent):
                (parent.path / mdev / "remove").write_text("1")
            if parent.attribute(vgpu.CURRENT_TYPE) not in (None, "0"):
                (parent.path / vgpu.CURRENT_TYPE).write_text("0")
        if self._device.virtual_functions():
            if self._device.driver == "nvidia":
                commands.output(str(SRIOV_MANAGE), "-d", self._device.address)
            else:
                (self._device.path / "sriov_numvfs").write_text("0")

    def _build(self) -> None:
        commands.output("sh", "-c", "\n".join(self._enabling()), timeout=300)
        functions = self._device.virtual_functions()
        if self._uses_vfs and len(functions) < self._wanted.count:
            raise AccelError(f"it made {len(functions)} virtual functions", "See the kernel's log.", changed=True)
        if not self._wanted.vgpu_type:
            for function in functions:
                drivers.move_to_vfio(function)
        elif self._type_id():
            commands.output("sh", "-c", self._text(), timeout=300)
        else:
            raise self._no_such_type()

    def _no_such_type(self) -> AccelError:
        choices = ", ".join(f"{key} ({name})" for key, name in self._offered_types().items())
        return AccelError(
            f"it offers no vGPU type {self._wanted.vgpu_type}",
            f"Use one of: {choices}." if choices else "Check that its vGPU manager is running.",
        )

    def apply(self) -> None:
        if not self._is_as_wanted():
            self._tear_down()
            if self._wanted.count:
                self._build()
            if not self._is_as_wanted():
                raise AccelError(f"it has {len(self.parts())} parts afterwards", "See the kernel's log.", changed=True)
        if self._wanted.count:
            write_durably(self._script, self._text())
            units.install(*self._unit)
        else:
            units.remove(self._unit[0])
            self._script.unlink(missing_ok=True)


def share(addresses: list[str], wanted: Share, check_mode: bool) -> dict[str, Any]:
    guards, nodes = Guards(), OpenNodes()
    devices = {address: SharedDevice(address, wanted) for address in addresses}
    diffs = {}
    for address, device in devices.items():
        with about(address):
            diffs[address] = device.check(guards, nodes)
    changes = {address: diff for address, diff in diffs.items() if diff}
    for address in [] if check_mode else changes:
        with about(address):
            devices[address].apply()
    return {
        "changed": bool(changes),
        "parts": {address: device.parts() for address, device in devices.items()},
        "diff": {side: {address: diff[side] for address, diff in changes.items()} for side in ("before", "after")},
    }
