#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: server_cards
short_description: Bring all of a server's cards to their modes and versions, side by side
description:
  - Does for each card what M(acme.accel.nested_device) does for one, with one login to each BMC.
  - A server that is off is started into firmware setup, which gives its cards power.
  - No card is written to until every card has been paired with the server, and its change is allowed.
  - If a card must change, the server is held in setup. It is left there for M(acme.accel.bmc_server) to boot.
  - The connection options are those of the server's BMC.
version_added: 0.6.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.bmc
  - acme.accel.bmc.server
  - acme.accel.change
  - acme.accel.install
  - acme.accel.install.cap
  - acme.accel.attributes.writes
options:
  state:
    description: What to do.
    type: str
    default: ready
    choices:
      ready: Make each card healthy, in its mode and at its version.
      checked: Begin nothing and leave the server alone, but fail unless each card comes up so.
  cards:
    description: The cards, as C(accel_nested) declares them.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: "Its name, as O(erase) and O(reinstall) give it.", type: str, required: true}
      bmc:
        description: Its own BMC. Leave it out for a DPU that is behind the server's.
        type: dict
        suboptions:
          address: {description: As O(address)., type: str, required: true}
          username: {description: As O(username)., type: str}
          password: {description: As O(password)., type: str}
          ca_path: {description: As O(ca_path)., type: path}
          validate_certs: {description: As O(validate_certs)., type: bool}
          timeout: {description: As O(timeout)., type: int}
      image: {description: "The URL of its bundle or ISO. Without it, the card is only checked.", type: str}
      version: {description: "What it reports once that is installed, in quotes.", type: raw}
      mode: {description: "V(dpu) or V(nic), for a BlueField.", type: str}
      serial: {description: "Its serial number or UUID, in quotes.", type: raw}
      ready:
        description: A TCP port that accepts connections once its OS is up.
        type: dict
        suboptions:
          host: {description: Its host name or IP address., type: str, required: true}
          port: {description: Its number., type: int, default: 22}
      after: {description: The names of the cards that must be healthy before it is installed., type: raw}
  card_bmc:
    description:
      - Values for the keys that a card's C(bmc) leaves out.
      - Each falls back to its variable, such as E(ACCEL_CARD_BMC_PASSWORD), and then to such as E(ACCEL_BMC_PASSWORD).
    type: dict
    suboptions:
      username: {description: As O(username)., type: str}
      password: {description: As O(password)., type: str}
      ca_path: {description: As O(ca_path)., type: path}
      validate_certs: {description: As O(validate_certs)., type: bool, default: true}
      timeout: {description: As O(timeout)., type: int, default: 30}
"""

EXAMPLES = r"""
- name: Update both DPUs of a server that may be interrupted
  acme.accel.server_cards:
    address: gpu01-bmc.example.org
    username: root
    password: "{{ vault_bmc }}"
    server: gpu01
    card_bmc: {username: root, password: "{{ vault_dpu }}"}
    cards:
      - name: dpu0
        bmc: {address: gpu01-dpu0.example.org}
        image: http://images.example.org/bf-bundle-2.9.0.bfb
        version: bf-bundle-2.9.0-90_24.10_ubuntu-22.04_prod
      - name: dpu1
        bmc: {address: gpu01-dpu1.example.org}
        mode: nic
    interrupt: [gpu01]
  delegate_to: localhost
"""

RETURN = r"""
cards:
  description: Each card, in order. What was not read is null.
  returned: once the options are found sound
  type: list
  elements: dict
  contains:
    name: {description: Its name., type: str}
    serial: {description: Its serial number., type: str}
    version: {description: The version that it reported last., type: str}
    mode: {description: The mode that it reported., type: str}
    step: {description: "What it needed: V(keep), V(mode), V(install), V(resume) or V(join); or V(failed).", type: str}
    ready: {description: "Whether it was seen booted, healthy and at its version.", type: bool}
    elapsed: {description: The seconds that its install took., type: int}
held:
  description: The server is in firmware setup. Pass it on to M(acme.accel.bmc_server).
  returned: once the options are found sound
  type: bool
devices:
  description: The accelerators that the server's BMC lists, as M(acme.accel.bmc_info) returns them.
  returned: with O(state=ready)
  type: list
  elements: dict
elapsed:
  description: The seconds that it took.
  returned: always
  type: int
"""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from ..module_utils._redfish.addresses import Probe, image_url
from ..module_utils._redfish.card_order import waves
from ..module_utils._redfish.card_plan import WantedCard
from ..module_utils._redfish.families.base import MODES
from ..module_utils._redfish.pairing import Pairing
from ..module_utils._redfish.server import WantedServer
from ..module_utils._redfish.server_cards import DeclaredCard, ServerCards
from ..module_utils._redfish.slots import Slots
from ..module_utils.ansible_module import (
    BMC_OPTIONS,
    IMAGE_OPTIONS,
    INSTALL_OPTIONS,
    SERVER_BMC_OPTIONS,
    Options,
    Result,
    first_set,
    run,
    timed,
)
from ..module_utils.consent import Consent
from ..module_utils.errors import AccelError, about
from ..module_utils.values import one_of, optional_text, words

if TYPE_CHECKING:
    from ..module_utils._redfish.session import Session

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
_STATES = {"ready": ServerCards.bring_up, "checked": ServerCards.check}

ARGUMENT_SPEC = {
    **SERVER_BMC_OPTIONS,
    **INSTALL_OPTIONS,
    "max_installs": {"type": "int"},
    "state": {"type": "str", "default": "ready", "choices": list(_STATES)},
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


@timed
def execute(options: Options, check_mode: bool) -> Result:
    from ..module_utils._redfish.session import Session

    with ExitStack() as stack:
        slots, session = stack.enter_context(Slots(options["max_installs"])), stack.enter_context(Session(options))
        cards: list[DeclaredCard] = []
        for card in options["cards"]:
            with about(card["name"]):
                if card["name"] in ("os", *(each.name for each in cards)):
                    raise AccelError("consent could not tell this card by its name", "Give it a name of its own.")
                own = card["bmc"] and stack.enter_context(Session(_own_bmc(card, options["card_bmc"])))
                cards.append(_declared(card, own or session, options))
        waves({card.name: card.after for card in cards})
        server = WantedServer(None, None, options["held"], options["boot_timeout"], options["install_timeout"], slots)
        work = ServerCards(session, server, Consent.from_options(options, "os"), cards, check_mode)
        try:
            _STATES[options["state"]](work)
        except AccelError as error:
            error.details = {**work.result(), **error.details}
            raise
        return work.result()


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
