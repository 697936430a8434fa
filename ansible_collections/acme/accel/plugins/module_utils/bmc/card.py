"""Brings one card to its version, and waits until it is healthy. What differs by make is in `families`."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from ..consent import ERASE, INTERRUPT, REINSTALL, Consent
from ..errors import AccelError
from ..waiting import wait_for
from .addresses import Probe
from .documents import UnreachableError
from .families import recognise
from .families.base import CardState, Family

if TYPE_CHECKING:
    from .session import Session


@dataclass(frozen=True)
class WantedCard:
    image: str | None
    version: str | None
    probe: Probe | None
    serial: str | None
    fitted: list[str]
    """The serial numbers of the cards that the server's own BMC lists."""
    held: bool
    """The server runs no OS, so nothing is interrupted."""
    task: str | None
    boot_timeout: int
    install_timeout: int


class Step(Enum):
    KEEP = "keep"
    JOIN = "join"
    INSTALL = "install"


def has_version(state: CardState, wanted: WantedCard) -> bool:
    if wanted.version:
        return state.version == wanted.version
    return bool(state.version) or not wanted.image


def decide(state: CardState, answers: bool, wanted: WantedCard, consent: Consent) -> Step:
    reinstall = bool(wanted.image) and consent.allows(REINSTALL)
    settled = has_version(state, wanted) and state.booted and not reinstall
    if state.transferring or (state.installing and not settled):
        return Step.JOIN
    if not wanted.image or (has_version(state, wanted) and not reinstall):
        return Step.KEEP

    needed = [] if wanted.held else [INTERRUPT]
    if state.version or reinstall:
        cause = f"it runs {state.version or 'an unknown version'}, and installing on it interrupts the server"
        consent.require(needed, cause, "Once the server can be restarted")
    elif answers:
        consent.require([*needed, REINSTALL], "it answers, but reports no version", "To install on it all the same")
    else:
        cause = "it reports no version and does not answer, which does not prove it empty"
        consent.require([*needed, ERASE], cause, "If it may be erased")
    return Step.INSTALL


def require_proof_of_place(serial: str | None, wanted: WantedCard) -> None:
    if not wanted.serial and not wanted.fitted:
        raise AccelError(
            f"the server's BMC lists no cards, so nothing proves that card {serial} is in it",
            "Check the card's label, and give its `serial` in the inventory.",
        )


def check_pairing(serial: str | None, wanted: WantedCard) -> None:
    """A typo in a BMC's address must not reflash a neighbour's card, or let its health stand for ours."""
    for source, serials in (("the inventory has", [wanted.serial]), ("the server holds", wanted.fitted)):
        known = [each.strip().upper() for each in serials if each]
        if known and (serial or "").upper() not in known:
            raise AccelError(
                f"this BMC belongs to card {serial}, but {source} {', '.join(known)}", "Correct the card's BMC address."
            )


class Card:
    def __init__(self, session: Session, wanted: WantedCard, consent: Consent) -> None:
        self._session = session
        self._wanted = wanted
        self._consent = consent
        self._task = wanted.task
        self._seen_down = False
        self._unreachable: UnreachableError | None = None
        self._family: Family | None = None
        self._state: CardState | None = None

    def ensure(self, wait: bool, check_mode: bool) -> dict[str, Any]:
        wanted = self._wanted
        # A card that has just got power has no BMC at first, and no version until it has booted.
        wait_for(self._has_settled, wanted.boot_timeout)
        family, before = self._last_reading()
        answers = wanted.probe.answers() if wanted.probe else before.booted
        check_pairing(before.serial, wanted)
        step = decide(before, answers, wanted, self._consent)
        if step is Step.INSTALL:
            require_proof_of_place(before.serial, wanted)
            if wanted.probe and not before.version:
                wanted.probe.require_resolvable()
            if not check_mode:
                self._task, self._seen_down = family.install(), False

        ready = step is Step.KEEP and self._obstacle(before) is None
        if step is Step.KEEP and not ready:
            self._await_ready(0 if not before.booted else wanted.boot_timeout)
            ready = True
        elif wait and not ready and not check_mode:
            self._await_ready(wanted.install_timeout)
            ready = True
        after = self._last_reading()[1]
        return {
            "changed": step is Step.INSTALL,
            "step": step.value,
            "ready": ready,
            "serial": after.serial,
            "version": after.version,
            "task": self._task,
            "diff": {"before": {"version": before.version}, "after": {"version": wanted.version or wanted.image}},
        }

    def _read(self) -> CardState | None:
        """None while the BMC is away, as it is after power-on and in the middle of some installs."""
        try:
            self._family = self._family or recognise(self._session, self._wanted.image, self._wanted.boot_timeout)
            self._state, self._unreachable = self._family.read(self._task), None
        except UnreachableError as error:
            self._unreachable = error
            return None
        self._seen_down |= not self._state.booted
        if self._state.failure:
            raise AccelError(f"its update failed: {self._state.failure}", "Check the image, and run again.")
        return self._state

    def _last_reading(self) -> tuple[Family, CardState]:
        if self._unreachable:
            raise self._unreachable
        assert self._family
        assert self._state
        return self._family, self._state

    def _has_settled(self) -> bool:
        state = self._read()
        return bool(state and (state.booted or state.transferring or state.installing))

    def _obstacle(self, state: CardState) -> str | None:
        if state.transferring or not state.booted:
            return f"it has not finished booting (its BMC says {state.progress})"
        # After a reinstall the version is no proof, because the old OS had it too.
        if self._task and self._consent.allows(REINSTALL) and state.installing and not self._seen_down:
            return "it has not restarted since its update"
        if not has_version(state, self._wanted):
            return f"it reports {state.version or 'no version'}, not {self._wanted.version or 'the image'}"
        if not state.healthy:
            return "its BMC reports it unhealthy"
        if self._wanted.probe and not self._wanted.probe.answers():
            return f"{self._wanted.probe} does not answer"
        return None

    def _await_ready(self, timeout: int) -> None:
        def is_over() -> bool:
            state = self._read()
            if state is None or state.transferring:
                return False
            wrong_for_good = state.booted and not state.installing and not has_version(state, self._wanted)
            return wrong_for_good or self._obstacle(state) is None

        wait_for(is_over, timeout)
        obstacle = self._obstacle(self._last_reading()[1])
        if obstacle:
            raise AccelError(obstacle, "Check its `image` and `version`, and its console; then run again.")
