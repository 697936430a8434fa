"""Takes devices at boot, before udev starts.

A udev rule would be too late: a driver that is loaded for one device takes all of its kind at once.
"""

from __future__ import annotations

import os
from pathlib import Path

from ... import commands
from ...errors import AccelError
from ...files import write_durably
from ..pci import drivers
from ..pci.sysfs import Function, read_text
from . import units

ROOT = Path("/")
LIST = "etc/acme-accel/vfio.list"
SCRIPT = "usr/local/sbin/accel-vfio-boot"
# A copy of the list as it was when the initramfs was last built, so that a run killed in between is made up for.
BUILT = "var/lib/acme-accel/vfio.list.built"
UNIT = "accel-vfio.service"

_SCRIPT = f"""\
#!/bin/sh
# Written by acme.accel. Keeps host drivers off the listed devices. With `bind`, also gives them to VFIO.
[ "${{1:-}}" = prereqs ] && exit 0
while read -r address ids serial_at serial module driver; do
  device=/sys/bus/pci/devices/$address
  [ -e "$device" ] || continue
  found=
  for name in vendor device subsystem_vendor subsystem_device; do
    value=
    [ -r "$device/$name" ] && read -r value < "$device/$name"
    found=$found$value,
  done
  [ "$found" = "$ids" ] || continue
  if [ "$serial" != - ]; then
    found=
    for byte in $(od -An -v -tx1 -j "$serial_at" -N 8 "$device/config"); do found=$byte${{found:+-}}$found; done
    [ "$found" = "$serial" ] || continue
  fi
  echo "$driver" > "$device/driver_override"
  if [ -e "$device/driver" ] && [ ! -e "/sys/bus/pci/drivers/$driver/$address" ]; then
    # Only a driver that is built into the kernel can have got here first. Later on, the host may be using it.
    [ "${{1:-}}" = bind ] || echo "$address" > "$device/driver/unbind"
  fi
  if [ "${{1:-}}" = bind ] && [ ! -e "$device/driver" ]; then
    modprobe "$module" && echo "$address" > /sys/bus/pci/drivers_probe
  fi
done < /{LIST}
exit 0
"""
_UNIT = f"""\
[Unit]
Description=Give tenants' devices to VFIO
DefaultDependencies=no
Before=systemd-udev-trigger.service systemd-modules-load.service sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/{SCRIPT} bind

[Install]
WantedBy=sysinit.target
"""
_INITRAMFS_TOOLS = {
    "etc/initramfs-tools/hooks/acme-accel": f"""\
#!/bin/sh
# Written by acme.accel.
[ "${{1:-}}" = prereqs ] && exit 0
. /usr/share/initramfs-tools/hook-functions
copy_file config /{LIST}
copy_exec /usr/bin/od
""",
    # Scripts with no prerequisites run in the order of their names, and udev's is one of them.
    "etc/initramfs-tools/scripts/init-top/00-acme-accel": _SCRIPT,
}
_DRACUT = {
    "usr/lib/dracut/modules.d/01acme-accel/module-setup.sh": f"""\
#!/bin/bash
# Written by acme.accel.
install() {{
  inst_multiple od /{LIST} /{SCRIPT}
  inst_hook pre-udev 01 "$moddir/acme-accel.sh"
}}
""",
    "usr/lib/dracut/modules.d/01acme-accel/acme-accel.sh": f"#!/bin/sh\n/{SCRIPT}\n",
}


def read_list() -> dict[str, str]:
    return {line.split()[0]: line for line in (read_text(ROOT / LIST) or "").splitlines() if line.strip()}


def card(function: Function) -> str:
    """The start of its line: what tells this card from another that comes to have its address."""
    names = ("vendor", "device", "subsystem_vendor", "subsystem_device")
    ids = "".join(f"{function.attribute(name) or ''}," for name in names)
    serial = f"{function.serial_offset} {function.serial}" if function.serial else "- -"
    return f"{function.address} {ids} {serial} "


def line_for(function: Function) -> str:
    return f"{card(function)}{drivers.vfio_module(function)} {function.driver}"


def _generator() -> str | None:
    """initramfs-tools first: on Debian an unused dracut may sit beside it, and must not replace its images."""
    return next((program for program in ("mkinitramfs", "dracut") if commands.exists(program)), None)


def _programs() -> dict[str, str]:
    return {SCRIPT: _SCRIPT, **{"mkinitramfs": _INITRAMFS_TOOLS, "dracut": _DRACUT, None: {}}[_generator()]}


def _stamp(lines: dict[str, str]) -> str:
    return "\n".join([*(lines[address] for address in sorted(lines)), *_programs().values()]).strip()


def is_current(lines: dict[str, str]) -> bool:
    if not lines and not (ROOT / LIST).exists():
        return True
    in_place = all(read_text(ROOT / path) == text.strip() for path, text in _programs().items())
    return (
        in_place
        and read_list() == lines
        and read_text(ROOT / BUILT) == _stamp(lines)
        and units.is_installed(UNIT, _UNIT)
    )


def _rebuild_initramfs() -> None:
    release = os.uname().release
    if _generator() == "dracut":
        commands.output("dracut", "--force", "--regenerate-all", timeout=1800)
        contents = commands.output("lsinitrd", "--kver", release, timeout=600)
    elif _generator():
        commands.output("update-initramfs", "-u", "-k", "all", timeout=1800)
        contents = commands.output("lsinitramfs", f"/boot/initrd.img-{release}", timeout=600)
    else:
        return
    if LIST not in contents:
        raise AccelError("the new initramfs lacks the list of devices", "See what leaves it out.", changed=True)


def install(lines: dict[str, str]) -> None:
    write_durably(ROOT / LIST, "".join(f"{lines[address]}\n" for address in sorted(lines)))
    for path, text in _programs().items():
        write_durably(ROOT / path, text, mode=0o755)
    units.install(UNIT, _UNIT)
    _rebuild_initramfs()
    write_durably(ROOT / BUILT, _stamp(lines))
