"""The options that name a server and its cards, and the sessions and locks that a task holds on them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from ._redfish.addresses import image_url
from ._redfish.card_order import waves
from ._redfish.card_plan import WantedCard
from ._redfish.families.base import MODES
from ._redfish.makes import recognise
from ._redfish.pairing import Pairing
from ._redfish.probe import Probe
from ._redfish.server import WantedServer
from ._redfish.server_cards import DeclaredCard, ServerTask
from ._redfish.server_lock import alone_with
from ._redfish.slots import Slots
from ._redfish.system import System
from ._redfish.systems import find_server
from .ansible_module import BMC_OPTIONS, IMAGE_OPTIONS, INSTALL_OPTIONS, SERVER_BMC_OPTIONS, Options, first_set
from .consent import Consent
from .errors import AccelError, about
from .values import one_of, optional_text, words

if TYPE_CHECKING:
    from ._redfish.session import Session

_LOGIN = {
    name: {key: value for key, value in option.items() if key in ("type", "no_log")}
    for name, option in BMC_OPTIONS.items()
    if name != "address"
}
_CARD_DEFAULTS = {
    name: {
        **option,
        "default": BMC_OPTIONS[name].get("default"),
        "fallback": (first_set, [f"ACCEL_CARD_BMC_{name.upper()}", f"ACCEL_BMC_{name.upper()}"]),
    }
    for name, option in _LOGIN.items()
}
_CARD = {
    **IMAGE_OPTIONS,
    "name": {"type": "str", "required": True},
    "bmc": {"type": "dict", "options": {"address": {"type": "str", "required": True}, **_LOGIN}},
    "version": {"type": "raw"},
    "mode": {"type": "str"},
    "serial": {"type": "raw"},
    "after": {"type": "raw"},
}
SERVER_OPTIONS = {
    **SERVER_BMC_OPTIONS,
    **INSTALL_OPTIONS,
    **IMAGE_OPTIONS,
    "max_installs": {"type": "int"},
    "cards": {"type": "list", "elements": "dict", "default": [], "options": _CARD},
    "card_bmc": {"type": "dict", "apply_defaults": True, "options": _CARD_DEFAULTS},
}


def _own_bmc(card: Options, defaults: Options) -> Options:
    bmc = {**defaults, **{key: value for key, value in card["bmc"].items() if value is not None}}
    for key in ("username", "password"):
        if bmc[key] is None:
            raise AccelError(f"its BMC has no {key}", f"Give one, or set ACCEL_CARD_BMC_{key.upper()}.")
    return bmc


def _declared(card: Options, session: Session, options: Options) -> DeclaredCard:
    wanted = WantedCard(
        image=image_url(card["image"] or None),
        version=optional_text(card["version"], "version"),
        mode=one_of(card["mode"], "mode", MODES) if card["mode"] else None,
        probe=Probe.from_option(card["ready"]),
        pairing=Pairing(optional_text(card["serial"], "serial"), []),
        start=True,
        task=None,
        **{key: options[key] for key in ("held", "boot_timeout", "install_timeout")},
    )
    name = card["name"]
    return DeclaredCard(name, session, wanted, Consent.from_options(options, name), words(card["after"], "after"))


@contextmanager
def opened(options: Options, check_mode: bool) -> Iterator[ServerTask]:
    from ._redfish.session import Session

    consent = Consent.from_options(options, "os")
    with ExitStack() as stack:
        wanted = WantedServer(
            image=image_url(options["image"]),
            probe=Probe.from_option(options["ready"]),
            slots=stack.enter_context(Slots(options["max_installs"])),
            **{key: options[key] for key in ("held", "boot_timeout", "install_timeout")},
        )
        session = stack.enter_context(Session(options))
        cards: list[DeclaredCard] = []
        for card in options["cards"]:
            with about(card["name"]):
                if card["name"] in ("os", *(each.name for each in cards)):
                    raise AccelError("consent could not tell this card by its name", "Give it a name of its own.")
                own = card["bmc"] and stack.enter_context(Session(_own_bmc(card, options["card_bmc"])))
                cards.append(_declared(card, own or session, options))
        waves({card.name: card.after for card in cards})

        @cache
        def system() -> System:
            make = recognise(session, find_server(session, options["serial"]))
            if not check_mode:
                stack.enter_context(alone_with(make))
            return System(make, wanted.boot_timeout)

        yield ServerTask(session, system, wanted, consent, cards)
