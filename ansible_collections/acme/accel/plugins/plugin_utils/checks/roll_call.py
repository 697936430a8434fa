"""Asks BMCs which system each address leads to. It only reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, NamedTuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._redfish.documents import UnreachableError
from ...module_utils._redfish.patience import impatient
from ...module_utils._redfish.signature import Signature, signature_of
from ...module_utils._redfish.systems import find_card, find_server
from ...module_utils.ansible_module import BMC_OPTIONS, Options
from ...module_utils.errors import AccelError
from ...module_utils.masking import masked, secrets_in
from ...modules.server_cards import ARGUMENT_SPEC
from .fleet import cards_of
from .places import Place
from .rendering import Variables

_AT_ONCE = 64
# Other servers wait for the slowest answer.
_LONGEST_WAIT = 15
_CARD_LOGIN = {**BMC_OPTIONS, **ARGUMENT_SPEC["card_bmc"]["options"]}


class Answer(NamedTuple):
    signature: Signature | None = None
    problem: tuple[str, str] | None = None
    """The cause, and the next step."""
    is_denied: bool = False
    may_come_back: bool = False


def _login(place: Place, variables: Variables) -> Options:
    """With the same defaults as the modules have, in the same order."""
    card = variables.get("accel_nested")[cards_of(variables)[place.card]] if place.card else {}
    if card.get("bmc"):
        spec, given = _CARD_LOGIN, {**(variables.get("accel_card_bmc_defaults") or {}), **card["bmc"]}
    else:
        spec, given = BMC_OPTIONS, {**(variables.get("accel_bmc_defaults") or {}), **variables.get("accel_bmc")}
    given.pop("serial", None)
    checked = ArgumentSpecValidator(spec).validate(given)
    login = dict(checked.validated_parameters)
    if checked.error_messages or None in (login["username"], login["password"]):
        raise AccelError("its BMC has no usable login", "Give it a username and a password.")
    return {**login, "timeout": min(login["timeout"], _LONGEST_WAIT)}


def _ask(place: Place, login: Options, is_patient: bool) -> Answer:
    try:
        from ...module_utils._redfish.session import Session

        with nullcontext() if is_patient else impatient(), Session(login) as session:
            system = find_card(session, place.serial) if place.card else find_server(session)
            return Answer(signature_of(session, system))
    except AccelError as error:
        problem = tuple(masked([error.cause, error.next_step], secrets_in(login)))
        return Answer(None, problem, bool(error.details.get("denied")), isinstance(error, UnreachableError))
    except ModuleNotFoundError as error:
        return Answer(problem=(f"the controller's Python lacks {error.name}", "Install that."))


def question(place: Place, variables: Variables) -> Callable[[bool], Answer]:
    """Renders the login now, since templates are not rendered in threads. Its argument is whether to wait."""
    try:
        login = _login(place, variables)
    except AccelError as error:
        problem = (error.cause, error.next_step)
    except (TypeError, AttributeError):
        problem = ("its BMC's settings are not a mapping", "Correct them.")
    else:
        return lambda is_patient: _ask(place, login, is_patient)
    return lambda _: Answer(problem=problem)


def ask_all(questions: Mapping[Any, Callable[[], Answer]]) -> dict[Any, Answer]:
    threads = ThreadPoolExecutor(_AT_ONCE)
    try:
        return dict(zip(questions, threads.map(lambda ask: ask(), questions.values())))
    finally:
        # A run that is stopped begins no more logins, and closes those that it has.
        threads.shutdown(cancel_futures=True)
