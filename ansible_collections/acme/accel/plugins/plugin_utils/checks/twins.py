"""Finds two entries that lead to one system by different addresses, which only the BMC can tell."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...module_utils._redfish.signature import Signature, comparable
from ...module_utils.errors import AccelError, about
from .awx import CONSENT
from .fleet import DRIVES, METAL3, OS
from .once import once
from .places import Place
from .rendering import Variables
from .roll_call import Answer, ask_all, question
from .server import ServerCheck

_MOST_SHOWN = 5


def _twin_error(other: object, signature: object) -> AccelError:
    return AccelError(
        f"its BMC leads to the same system as that of {other}, with the {signature}",
        "Correct the address that is wrong.",
    )


def _claim(task: Any, signature: object, claimant: str) -> str | None:
    """Whoever else in this play has been found to be that system."""
    first = once(task, ("claim", signature), lambda: claimant)
    return None if first == claimant else first


def _question(task: Any, place: Place, variables: Variables, is_patient: bool) -> Callable[[], Answer]:
    """Asked once in a play, so that a wrong password is tried once."""
    ask = question(place, variables)

    def answer() -> Answer:
        first = once(task, ("answer", place), lambda: ask(False))
        return ask(True) if is_patient and first.may_come_back else first

    return answer


def _roll_call(check: ServerCheck, of_cards: bool) -> dict[Place, Answer]:
    def ask_everyone() -> dict[Place, Answer]:
        wanted: dict[str, list[Place]] = {}
        for place in check.fleet.places:
            if bool(place.card) == of_cards:
                wanted.setdefault(place.server, []).append(place)
        return ask_all(
            {
                # A card's BMC is silent for as long as its server is off.
                place: _question(check.task, place, variables, is_patient=not of_cards)
                for server, variables in check.everyone()
                # Whoever may edit a BareMetalHost must not be able to have the controller's password sent anywhere.
                if not any(map(variables.peek, METAL3))
                for place in wanted.get(server, ())
            }
        )

    return once(check.task, ("roll call", of_cards), ask_everyone)


def _only_cards(cards: Mapping[Place, Answer], servers: Mapping[Place, Answer]) -> dict[Place, Answer]:
    """A server's BMC that does not list a card now, perhaps for want of power, answers with another of its systems."""
    hosts = {place.server: answer.signature for place, answer in servers.items()}

    def is_meant(place: Place, found: Signature) -> bool:
        return found != hosts.get(place.server) and place.serial in (None, found.serial, found.uuid)

    return {
        place: answer for place, answer in cards.items() if not answer.signature or is_meant(place, answer.signature)
    }


def _consented_targets(check: ServerCheck) -> set[str | None]:
    given = [check.named[name] for name in CONSENT if name in check.named]
    pairs = {(position, entry.target) for position, names in enumerate(given) for entry in names.entries}
    return {target for position, target in pairs if given[position].has(check.server, target)} - {DRIVES}


def _compare(check: ServerCheck, place: Place, answer: Answer, answers: Mapping[Place, Answer]) -> None:
    if answer.problem and answer.is_denied:
        # Here, so that the modules do not try the same password again.
        raise AccelError(*answer.problem)
    signature = answer.signature
    if not signature:
        return
    for other in check.fleet.places:
        theirs = answers.get(other)
        # One that was not heard from is known by the serial number that the inventory gives it.
        is_declared = other.serial and other.serial == signature.serial and not (theirs and theirs.signature)
        if other[:2] != place[:2] and (is_declared or (theirs and theirs.signature == signature)):
            raise _twin_error(other, signature)
    if other_name := _claim(check.task, signature, str(place)):
        raise _twin_error(other_name, signature)


def _warn_of_silence(check: ServerCheck, answers: Mapping[Place, Answer]) -> None:
    unknown = [place.server for place, answer in answers.items() if answer.problem and not (place.card or place.serial)]
    if unknown:
        more = f" and {len(unknown) - _MOST_SHOWN} more" if len(unknown) > _MOST_SHOWN else ""
        check.warnings.append(
            f"The BMC of {', '.join(unknown[:_MOST_SHOWN])}{more} could not be read, so only its address was compared "
            "with the others. Give accel_bmc.serial to have its identity compared too."
        )


def refuse_twins(check: ServerCheck, is_ours: bool, of_everyone: bool) -> None:
    """Consent makes it worth a login to every BMC. Otherwise the servers of the run are compared as they come."""
    targets = _consented_targets(check)
    answers: dict[Place, Answer] = {}
    if of_everyone or (targets and not (check.was_checked or check.is_declared_in_metal3)):
        answers = _roll_call(check, of_cards=False)
        if of_everyone or targets - {None, OS}:
            answers |= _only_cards(_roll_call(check, of_cards=True), answers)
        _warn_of_silence(check, answers)
    for place in check.places:
        answer = answers.get(place)
        if is_ours and not place.card:
            is_needed = bool(targets) and not place.serial
            answer = answer or _question(check.task, place, check.variables, is_patient=bool(targets))()
            if is_needed and answer.problem and not answer.is_denied:
                cause, step = answer.problem
                raise AccelError(
                    f"{cause}. Nothing was changed, because consent needs to know which system this is",
                    f"{step} If only the modules can reach the BMC, give accel_bmc.serial.",
                )
        if answer:
            with about(place.card):
                _compare(check, place, answer, answers)


def refuse_twin_cards(task: Any, server: str, cards: Iterable[Mapping[str, Any]]) -> None:
    """From what bringing them up has read, so that a card's BMC gets no request for this."""
    for card in cards:
        serial = comparable(card["serial"])
        if serial and (other := _claim(task, serial, f"{server}'s card {card['name']}")):
            with about(server), about(card["name"]):
                raise _twin_error(other, f"serial number {serial}")
