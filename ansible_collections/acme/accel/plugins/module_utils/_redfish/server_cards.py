"""All the cards of one server: powers them, plans, holds the server in setup, and brings them up side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..consent import INTERRUPT, Consent, flags
from ..errors import AccelError, about
from .aftermath import clean_up_after
from .card import WRITING, Card
from .card_order import waves
from .card_plan import Step, WantedCard
from .discovery import discover
from .server import Server, WantedServer
from .stage import Stage

if TYPE_CHECKING:
    from .session import Session
    from .system import System

Result = dict[str, Any]


@dataclass
class DeclaredCard:
    name: str
    session: Session
    wanted: WantedCard
    consent: Consent
    after: list[str]
    step: Step | None = None
    result: Result | None = None
    error: AccelError | None = None
    seconds: float = 0
    worker: Card | None = None

    @property
    def ready(self) -> bool:
        return bool(self.result and self.result["ready"] and not self.error)

    def summary(self) -> Result:
        seen = {key: (self.result or {}).get(key) for key in ("serial", "version", "nic_firmware", "mode")}
        step = "failed" if self.error else self.step and self.step.value
        return {"name": self.name, **seen, "step": step, "ready": self.ready, "elapsed": round(self.seconds)}


def _as_one(errors: Sequence[AccelError]) -> AccelError:
    """Each card's failure or, where only consent is missing, the one set of flags that gives it for all."""
    failures = [error for error in errors if "consent" not in error.details]
    if failures:
        *others, last = failures
        return AccelError(" ".join([*map(str, others), ": ".join([*last.subjects, last.cause])]), last.next_step)
    causes = " ".join(str(error).partition(", run again with ")[0] + ", give consent." for error in errors)
    return AccelError(causes, f"Run again with {flags(error.details['consent'] for error in errors)}")


@dataclass(frozen=True)
class ServerTask:
    session: Session
    system: Callable[[], System]
    """Its first call checks the serial number, and waits until no other run works on the server."""
    wanted: WantedServer
    consent: Consent
    cards: list[DeclaredCard]

    def server(self, held: bool, check_mode: bool) -> Server:
        cards = [Card(card.session, card.wanted, card.consent) for card in self.cards]
        return Server(self.system(), replace(self.wanted, held=held), self.consent, check_mode, cards)


class ServerCards:
    def __init__(self, task: ServerTask, check_mode: bool) -> None:
        self._task = task
        self._session = task.session
        self._server = task.wanted
        self._consent = task.consent
        self._cards = task.cards
        self._check_mode = check_mode
        self._held = task.wanted.held
        self._has_stopped_an_os = False
        self._devices: list[Result] = []
        self._diffs: list[Result] = []
        self._warnings: list[str] = []

    def result(self) -> Result:
        """What has happened so far, also after a failure."""
        return {
            "changed": bool(self._diffs),
            "held": self._held,
            "cards": [card.summary() for card in self._cards],
            "devices": self._devices,
            "diff": self._diffs,
            "warnings": list(dict.fromkeys(self._warnings)),
        }

    def check(self) -> None:
        """Begin nothing, and fail unless every card comes up as declared."""
        for card in self._cards:
            self._attempt(card, partial(self._card(card).finish, [], self._check_mode))
        self._fail_for(self._cards)

    def bring_up(self) -> None:
        try:
            self._bring_up()
        except AccelError as error:
            # A server that was off keeps the mark by which the next run knows that it is in setup.
            if self._has_stopped_an_os and not self._check_mode:
                clean_up_after(error, self._task.system(), None)
            raise

    def _bring_up(self) -> None:
        # In check mode a server that is off stays off, and its cards cannot be asked.
        was_off = bool(self._cards) and self._move_server(Server.powered)
        self._list_devices()
        if was_off and self._check_mode:
            return
        self._plan()
        self._warn_of_undeclared()
        must_write = any(card.step in WRITING for card in self._cards)
        if self._check_mode:
            if must_write:
                self._move_server(Server.setup)
            return
        unready = [card for card in self._cards if not card.ready]
        if unready:
            # Before the server is stopped, so that it does not spend its wait out of service.
            at_once = self._server.slots.take(len(unready), "cards")
            # Read again in either case: it may have been started while it waited.
            self._move_server(Server.setup if must_write else Server.powered)
            self._change_modes()
            self._install(at_once)
        self._start_nic_firmware(was_off)

    def _move_server(self, move: Callable[[Server], Result]) -> bool:
        result = self._task.server(self._held, self._check_mode).reach(move)
        self._has_stopped_an_os |= result["changed"] and result["diff"]["before"]["stage"] not in ("off", "setup")
        self._held = result["stage"] == Stage.SETUP.value
        self._note(self._consent.server, result)
        return bool(result["changed"])

    def _note(self, name: str, result: Result) -> None:
        if result["changed"]:
            self._diffs.append({**result["diff"], "before_header": name, "after_header": name})

    def _list_devices(self) -> None:
        try:
            self._devices = discover(self._session)["devices"]
        except AccelError as error:
            # With no cards declared this is only for the warning, so a BMC that cannot list them fails no server.
            if self._cards or error.details.get("denied") or getattr(error, "status", None) == 403:
                raise

    @property
    def _fitted(self) -> list[str | None]:
        return [device["serial"] for device in self._devices if device["kind"] == "dpu"]

    def _card(self, card: DeclaredCard, may_interrupt: bool = False) -> Card:
        """Past the plan, a card changes only under a server that this run has found or put in setup."""
        consent = card.consent if may_interrupt else replace(card.consent, given={**card.consent.given, INTERRUPT: []})
        pairing = replace(card.wanted.pairing, fitted=self._fitted)
        wanted = replace(card.wanted, held=self._held, pairing=pairing)
        card.worker = Card(card.session, wanted, consent, can_cycle_power=self._held and not self._check_mode)
        return card.worker

    def _attempt(self, card: DeclaredCard, work: Callable[[], Result], is_change: bool = True) -> None:
        try:
            with about(card.name):
                card.result, card.error = work(), None
        except AccelError as error:
            card.error = error
            if error.details.get("changed"):
                self._note(card.name, {"changed": True, "diff": {"before": {}, "after": {"install": "failed"}}})
        else:
            self._warnings += [f"{self._consent.server}: {warning}" for warning in card.result["warnings"]]
            if is_change:
                self._note(card.name, card.result)

    def _fail_for(self, cards: Iterable[DeclaredCard]) -> None:
        errors = [card.error for card in cards if card.error]
        if errors:
            raise _as_one(errors)

    def _plan(self) -> None:
        """Nothing is interrupted, and no card is written to, until every card's plan is sound and allowed."""
        for card in self._cards:
            plan = partial(self._card(card, may_interrupt=True).ensure, wait=False, check_mode=True)
            self._attempt(card, plan, is_change=self._check_mode)
            card.step = Step(card.result["step"]) if card.result else None
            # A card that comes after another may be reachable only through that one.
            if card.error and card.error.details.get("silent") and card.after:
                card.error = None
        self._fail_for(self._cards)

    def _warn_of_undeclared(self) -> None:
        # A card that its BMC lists without a serial number can only be counted.
        if len(self._fitted) > len(self._cards):
            declared = {card.result["serial"] for card in self._cards if card.result} - {None}
            others = ", ".join(
                serial or "one with no serial number" for serial in self._fitted if serial not in declared
            )
            self._warnings.append(
                f"{self._consent.server} holds a card that is not declared, so nothing waits for it: {others}"
            )

    def _change_modes(self) -> None:
        changing = [card for card in self._cards if card.step is Step.MODE]
        for card in changing:
            self._attempt(card, partial(self._card(card).ensure, wait=False, check_mode=False))
        self._fail_for(changing)
        if changing:
            self._cycle_power()

    def _cycle_power(self) -> None:
        self._move_server(Server.stopped)
        self._move_server(Server.setup)

    def _start_nic_firmware(self, was_off: bool) -> None:
        # A card that needed no install under a server that was off has just had its power cycle.
        waiting = [
            card
            for card in self._cards
            if card.result and card.result["needs_power_cycle"] and not (was_off and card.step is Step.KEEP)
        ]
        if waiting and self._held and not self._check_mode:
            self._cycle_power()
            for card in self._cards:
                worker = card.worker or self._card(card)
                self._attempt(card, worker.finish_after_power_cycle)
            self._fail_for(self._cards)

    def _install(self, at_once: int) -> None:
        by_name = {card.name: card for card in self._cards}
        for names in waves({card.name: card.after for card in self._cards}):
            wave = sorted((by_name[name] for name in names), key=lambda card: card.ready)
            for first in range(0, len(wave), at_once):
                self._install_side_by_side(wave[first : first + at_once])

    def _install_side_by_side(self, cards: list[DeclaredCard]) -> None:
        workers = {card.name: self._card(card) for card in cards}
        for card in cards:
            self._attempt(card, partial(workers[card.name].ensure, wait=False, check_mode=False))
            if card.result and card.step not in WRITING:
                card.step = Step(card.result["step"])
        # One card's failure leaves no other with an installer armed: each is seen to its end.
        for card in cards:
            if not card.error and card.result and card.result["staged"]:
                # It had to download its image first, and is now restarted into it.
                self._attempt(card, partial(workers[card.name].ensure, wait=False, check_mode=False), is_change=False)
        sound = [card for card in cards if not card.error]
        for position, card in enumerate(sound, start=1):
            beside = [workers[other.name] for other in sound[position:]]
            self._attempt(card, partial(workers[card.name].finish, beside, check_mode=False))
            card.seconds = workers[card.name].busy_for
        self._fail_for(cards)


def check_after_start(task: ServerTask, started: Result) -> Result:
    """Adds the cards to the result of a server's start, which may have restarted them."""
    work = ServerCards(replace(task, wanted=replace(task.wanted, held=False)), check_mode=False)

    def result() -> Result:
        checked = work.result()
        return {**started, "cards": checked["cards"], "warnings": started["warnings"] + checked["warnings"]}

    try:
        work.check()
    except AccelError as error:
        error.details = {**error.details, **result()}
        raise
    return result()
