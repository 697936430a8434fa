"""Whether the NIC firmware that came with a card's image has started.

The installer tries a live reset, and otherwise leaves the firmware for the next power cycle. Redfish tells neither
which happened nor which version an image holds, so only a change of the running version shows that it has started.
"""

from __future__ import annotations

from .families.base import Family


class NicFirmware:
    def __init__(self, card: str, can_cycle_power: bool) -> None:
        self._card = card
        self._can_cycle_power = can_cycle_power
        self._is_watched = False
        self._has_lost_power = False
        self._before: str | None = None
        self.version: str | None = None

    def note_install(self, family: Family) -> None:
        if not self._is_watched:
            self._is_watched, self._before = True, family.nic_firmware()

    def note_power_cycle(self) -> None:
        if self._is_unproven:
            self._before = self.version
        self._has_lost_power = True

    def read_back(self, family: Family, may_be_pending: bool) -> None:
        """`may_be_pending`: from an install that an earlier run began, and did not see to its end."""
        if not self._is_watched and may_be_pending:
            self._is_watched = not self._has_lost_power and bool(family.left_behind())
        if self._is_watched:
            self.version = family.nic_firmware()

    @property
    def _is_unproven(self) -> bool:
        return self.version is not None and self._before in (None, self.version)

    @property
    def needs_power_cycle(self) -> bool:
        return self._is_unproven and not self._has_lost_power

    @property
    def awaits_caller(self) -> bool:
        return self.needs_power_cycle and self._can_cycle_power

    @property
    def warnings(self) -> list[str]:
        if not self._is_unproven or self.awaits_caller:
            return []
        runs = f"{self._card} runs NIC firmware {self.version}"
        if self._has_lost_power:
            return [f"{runs} after a power cycle too. If its image has another, cut the power of the whole chassis."]
        return [f"{runs}. If its image has another, that starts at the server's next power cycle."]
