"""Starts a server into setup, its disk or an installer, in an order that brings its cards up first."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from .. import progress
from ..errors import AccelError
from ..waiting import wait_for
from .documents import RefusedError
from .override import CD, SETUP, LockedInPostError
from .server_lock import note_as_held
from .stage import Stage

if TYPE_CHECKING:
    from .card import Card
    from .system import System, SystemState

SUBJECT = "server"
# A card's BMC may need a moment to show that the card has gone down.
_TIME_TO_SHOW = 1
_SHORTEST_CARD_BOOT = 20


def _has_used_override(state: SystemState) -> bool:
    """Until then, any stage may be a stale reading from the last boot."""
    return state.armed.target is None and state.stage is not Stage.SELF_TEST


class Starter:
    def __init__(self, system: System, cards: Sequence[Card], timeout: int) -> None:
        self._system = system
        self._override = system.override
        self._cards = cards
        self._timeout = timeout
        self._rehearsed: list[str] | None = None
        self._has_tried_disk = False

    def require_setup(self) -> None:
        if not self._override.offers(SETUP):
            raise AccelError(
                "its BMC cannot hold it in firmware setup, so its OS would start with its cards",
                "Power it on yourself, once that is safe, and run again.",
            )

    def try_overrides(self, targets: Sequence[str]) -> None:
        """While its OS still runs. A BMC that is locked has none running, and so none to spare."""
        with suppress(LockedInPostError):
            for target in targets:
                self._override.arm(target)
                self._override.disarm()

    def power_off(self, gently: bool) -> None:
        progress.report(SUBJECT, "shutting down")
        note_as_held(self._system.make, False)
        self._system.power_off(gently)

    def power_into_setup(self, lasting: bool | None = None) -> None:
        """From off. Where the BMC will never say setup, a lasting override shows a later run that no OS is running."""
        self.require_setup()
        progress.report(SUBJECT, "starting into firmware setup")
        if lasting is None and not self._system.make.may_say_setup:
            lasting = self._arm_mark()
        else:
            self._override.arm(SETUP, bool(lasting))
        self._system.power_on()

        def has_arrived() -> bool:
            state = self._system.state()
            is_hidden = lasting and state.stage is Stage.UNKNOWN
            return _has_used_override(state) or is_hidden or state.stage in (Stage.SETUP, Stage.FIRMWARE)

        wait_for(has_arrived, self._timeout)
        self._require_no_os()
        self._mark_setup()

    def _require_no_os(self) -> None:
        if self._system.state().stage in (Stage.OFF, Stage.OS):
            self.power_off(gently=True)
            raise AccelError(
                "it did not stop in firmware setup, so it was turned off",
                "Clear the BMC's pending jobs or restart it, and run again.",
            )

    def _mark_setup(self) -> None:
        state = self._system.state()
        if state.stage is Stage.UNKNOWN and state.armed.target != SETUP:
            with suppress(LockedInPostError):
                if not self._arm_mark():
                    note_as_held(self._system.make, True)

    def _arm_mark(self) -> bool:
        """Whether it lasts. Some BMCs refuse that without having said so."""
        if self._override.can_last:
            with suppress(RefusedError):
                self._override.arm(SETUP, lasting=True)
                return True
        self._override.arm(SETUP)
        return False

    def reset_into_setup(self) -> None:
        """A rehearsal of the reset that will start the OS. It shows whether the cards are up in time."""
        progress.report(SUBJECT, "restarting into firmware setup")
        kinds = self._system.offered(*self._system.make.warm_resets)
        while True:
            self._await_cards()
            self._arm_setup_for_reset()
            kind = str(self._system.restart(kinds))
            if self._are_cards_first():
                # Twice, because an OS that has only just started may ignore a graceful restart.
                self._rehearsed = [kind, kind] if self._cards else None
                return
            kinds = kinds[kinds.index(kind) + 1 :]
            if not kinds:
                raise AccelError(
                    "each reset that leaves setup restarts its cards, and its OS would start before they are back",
                    "Have its BIOS wait for the cards, or keep a reset from them. Or leave setup at its console.",
                )

    def _arm_setup_for_reset(self) -> None:
        try:
            self._override.arm(SETUP)
        except LockedInPostError:
            self.power_off(gently=False)
            self.power_into_setup(lasting=True)
            self._await_cards()

    def _are_cards_first(self) -> bool:
        has_left, were_down, has_ended = False, False, False
        begun, next_look = time.monotonic(), _TIME_TO_SHOW / 2

        def has_self_test_ended() -> bool:
            nonlocal has_left, were_down, has_ended, next_look
            state, elapsed = self._system.state(), time.monotonic() - begun
            has_left |= state.stage is Stage.SELF_TEST
            has_ended = _has_used_override(state) or (has_left and state.stage is not Stage.SELF_TEST)
            if not (has_ended or were_down) and elapsed >= next_look:
                were_down, next_look = not self._cards_are_up(), elapsed + min(elapsed, _SHORTEST_CARD_BOOT)
            return has_ended

        wait_for(has_self_test_ended, self._timeout, longest_pause=2)
        is_late = not self._cards_are_up()
        self._require_no_os()
        self._mark_setup()
        if self._cards and not is_late:
            time.sleep(_TIME_TO_SHOW)
            is_late = not self._cards_are_up()
        # If its end was never seen, nothing shows that cards which restarted were back in time.
        return not is_late and (has_ended or not were_down)

    def _cards_are_up(self) -> bool:
        return all(card.is_up() for card in self._cards)

    def _await_cards(self) -> None:
        for card in self._cards:
            card.await_up()

    def _bring_cards_first(self) -> None:
        if self._cards and self._system.state().stage is Stage.OFF:
            self.power_into_setup()
        if self._cards and not self._rehearsed and self._override.offers(SETUP):
            self.reset_into_setup()

    def _start(self, prepare: Callable[[], None]) -> None:
        self._await_cards()
        prepare()
        note_as_held(self._system.make, False)
        self._system.restart(self._rehearsed)

    def start_disk(self) -> None:
        self._bring_cards_first()
        try:
            self._start(self._override.disarm)
        except LockedInPostError:
            self.power_off(gently=False)
            if self._cards:
                self.power_into_setup(lasting=False)
            self._start(self._override.disarm)
        self._has_tried_disk = True

    def start_installer(self, image: str) -> None:
        def prepare() -> None:
            self._override.arm(CD)
            self._system.drive.load(image)

        self._bring_cards_first()
        self._system.drive.eject()
        try:
            self._start(prepare)
        except LockedInPostError:
            if not self._cards:
                self.power_off(gently=False)
                self._start(prepare)
            elif self._gets_past_post():
                self._start(prepare)
            else:
                # Nothing on its disk starts. So with an empty drive it waits for the cards, and then boots the image.
                self.power_off(gently=False)
                self._override.arm(CD, lasting=True)
                self._system.power_on()
                self._start(partial(self._system.drive.load, image))

    def _gets_past_post(self) -> bool:
        """By booting what is on its disk, which lifts the lock and leaves the cards up."""

        def is_unlocked() -> bool:
            with suppress(LockedInPostError):
                if self._system.state().stage in (Stage.OS, Stage.UNKNOWN):
                    self._override.arm(CD)
                    return True
            return False

        if self._has_tried_disk:
            return False
        progress.report(SUBJECT, "starting its disk, because its BMC takes a boot change only past the self-test")
        self.start_disk()
        return wait_for(is_unlocked, self._timeout)
