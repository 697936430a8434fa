"""A system's boot override. Every write is read back."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..errors import AccelError
from ..waiting import wait_for
from .documents import Document, RefusedError, array, dig, link, string
from .for_sushy import as_sushy_sees

if TYPE_CHECKING:
    from .makes.standard import Make

CD, SETUP, DISK = "Cd", "BiosSetup", "Hdd"
_TARGET, _ENABLED, _MODE = (f"BootSourceOverride{name}" for name in ("Target", "Enabled", "Mode"))
_ALLOWED = "@Redfish.AllowableValues"
_DISKS = (DISK, "RemoteDrive")


class LockedInPostError(AccelError):
    """The BMC takes a boot change only while its system is off, or runs an OS."""


@dataclass(frozen=True)
class Armed:
    target: str | None
    """None if the next boot is from the system's own disk or boot order."""
    lasting: bool
    disk_once: bool
    """The next boot is from the disk, and uses this override up."""


def read_armed(document: Document) -> Armed:
    enabled, target = string(document, "Boot", _ENABLED), string(document, "Boot", _TARGET)
    if enabled not in ("Once", "Continuous") or target in (None, "None", *_DISKS):
        return Armed(None, False, enabled == "Once" and target == DISK)
    return Armed(CD if target == "UsbCd" else target, enabled == "Continuous", False)


class Override:
    def __init__(self, make: Make, timeout: int) -> None:
        self._make = make
        self._session = make.session
        self._timeout = timeout
        self._was_written = False
        self.locks_in_post = False
        self.has_displaced = False
        """It has overwritten an override that was not its own."""

    @cached_property
    def _settings(self) -> Document | None:
        """The Settings object, if that is where the override is kept."""
        settings = self._session.find(link(self._make.system, "@Redfish.Settings", "SettingsObject"), optional=True)
        return settings if _TARGET in (dig(settings, "Boot") or {}) else None

    def read(self, system: Document | None = None) -> Armed:
        """`system` is a fresh reading, if the caller has one."""
        pending = self._session.get(self._settings["@odata.id"]) if self._settings else {}
        if string(pending, "Boot", _TARGET):
            return read_armed(pending)
        return read_armed(system or self._session.get(self._make.system["@odata.id"]))

    def offers(self, target: str) -> bool:
        return bool(self._make.system.get("Boot")) and self._allows(_TARGET, target)

    @property
    def can_last(self) -> bool:
        return self._allows(_ENABLED, "Continuous")

    def _allows(self, setting: str, value: str) -> bool:
        key = setting + _ALLOWED
        allowed = array(self._make.system, "Boot", key) or array(self._settings, "Boot", key)
        return not allowed or value in allowed

    def arm(self, target: str, lasting: bool = False) -> None:
        self._write(target, "Continuous" if lasting else "Once")
        # Some show every override as lasting.
        if not wait_for(lambda: self.read() in (Armed(target, each, False) for each in (lasting, True)), self._timeout):
            raise AccelError(f"the BMC did not set its boot override to {target}", "Clear its pending jobs.")

    def arm_disk_once(self) -> bool:
        """Whether the BMC shows it. There is no waiting, because a boot may use it up at any moment."""
        self._write(DISK, "Once")
        return self.read().disk_once

    def disarm(self, disk_too: bool = False) -> None:
        can_disable = self._allows(_ENABLED, "Disabled")

        def is_clear() -> bool:
            armed = self.read()
            return armed.target is None and not (disk_too and can_disable and armed.disk_once)

        if not is_clear():
            # With a target, which an iLO insists on. An IPU cannot disable it, and takes Once only for the CD.
            disk = next((each for each in _DISKS if self._allows(_TARGET, each)), "None")
            self._write(disk, "Disabled" if can_disable else "Continuous" if self.can_last else "Once")
            if not wait_for(lambda: self.read().target is None, self._timeout):
                raise AccelError("the BMC did not clear its boot override", "Clear its pending jobs.")

    def _write(self, target: str, enabled: str) -> None:
        displaces = not self._was_written and self.read(self._make.system).target is not None
        self._send_as_it_wants(target, enabled)
        self._was_written, self.has_displaced = True, self.has_displaced or displaces

    def _send_as_it_wants(self, target: str, enabled: str) -> None:
        with_mode = self._make.sends_boot_mode and _MODE in self._make.system.get("Boot", {})
        try:
            self._send(target, enabled, with_mode)
        except RefusedError as error:
            if "UnableToModifyDuringSystemPOST" in error.message_ids:
                self.locks_in_post = True
                raise LockedInPostError(error.cause, "Wait until it is off or runs an OS, and run again.") from error
            if _MODE not in error.cause:
                raise
            # Some require the mode, and some refuse it.
            self._send(target, enabled, not with_mode)

    def _send(self, target: str, enabled: str, with_mode: bool) -> None:
        import sushy
        from sushy.resources.system.system import System

        system = self._make.system
        boot = dict(system.get("Boot") or {})
        listed = array(boot, _TARGET + _ALLOWED) or [target]
        boot[_TARGET + _ALLOWED] = [each for each in listed if each not in self._make.false_targets]
        # Only what the rules turn on, so that an oddity elsewhere in the document stops nothing.
        needed = {
            key: system[key] for key in ("@odata.id", "Manufacturer", "Model", "@Redfish.Settings") if system.get(key)
        }
        mode = (string(boot, _MODE) or "UEFI") if with_mode else None
        with as_sushy_sees(System, self._session, {**needed, "Boot": boot}) as resource:
            resource.set_system_boot_options(sushy.BootSource(target), enabled, mode)
