"""What a card needs, given what it is and what is allowed. Nothing here talks to a BMC."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ..consent import ERASE, INTERRUPT, REINSTALL, Consent
from ..errors import AccelError
from .families.base import DPU_MODE, NIC_MODE, CardState
from .pairing import Pairing
from .probe import Probe


@dataclass(frozen=True)
class WantedCard:
    image: str | None
    version: str | None
    mode: str | None
    probe: Probe | None
    pairing: Pairing
    held: bool
    """The server runs no OS, so nothing is interrupted."""
    start: bool
    """With False, nothing is begun: what is under way is seen to its end."""
    task: str | None
    boot_timeout: int
    install_timeout: int


class Step(Enum):
    KEEP = "keep"
    JOIN = "join"
    MODE = "mode"
    INSTALL = "install"
    RESUME = "resume"


def has_software(state: CardState, wanted: WantedCard) -> bool:
    if not state.versioned:
        return state.booted
    if wanted.version:
        return state.version == wanted.version
    return bool(state.version) or not wanted.image


def has_mode(state: CardState, wanted: WantedCard) -> bool:
    # A card that has booted an OS is in DPU mode, whether or not its firmware is new enough to say so.
    return wanted.mode in (None, state.mode or (DPU_MODE if state.booted else None))


def _decide_mode(state: CardState, wanted: WantedCard, consent: Consent) -> Step:
    if state.mode is None:
        raise AccelError("its firmware does not say which mode it is in", "Update its UEFI, or leave `mode` out.")
    if state.answers:
        _require_agreement(state, wanted.probe)
    if not wanted.held:
        consent.require([INTERRUPT], "a change of mode takes a power cycle of the server", "Once it can be restarted")
    return Step.MODE


def _require_agreement(state: CardState, probe: Probe | None) -> None:
    """A version is evidence of its own. Without one, the probe's silence must mean something."""
    next_step = "Nothing was changed. Check its console, and that its BMC and `ready` are the same card's."
    if state.answers and state.os_runs is False:
        raise AccelError(f"{probe} answers, but {state.progress}", next_step)
    if probe and not state.answers and not state.version:
        probe.require_sight()
        if state.os_runs:
            raise AccelError(f"its BMC says that an OS runs, but {probe} is silent", next_step)


def _require_consent_to_install(state: CardState, wanted: WantedCard, consent: Consent, label: object) -> None:
    _require_agreement(state, wanted.probe)
    needed = [] if wanted.held else [INTERRUPT]
    card = f"this card ({label})"
    if state.version or consent.allows(REINSTALL):
        cause = f"{card} runs {state.version or 'an unknown version'}, and installing on it interrupts the server"
        consent.require(needed, cause, "Once the server can be restarted")
    elif state.answers or state.booted:
        cause = f"{card} is up, but reports no version"
        consent.require([*needed, REINSTALL], cause, "To install on it all the same")
    else:
        cause = f"{card} reports no version and does not answer, which does not prove it empty"
        consent.require([*needed, ERASE], cause, "If it may be erased")


def decide(state: CardState, wanted: WantedCard, consent: Consent, label: object) -> Step:
    """`label` is the card's maker, model and serial number, when made a string."""
    may_install = wanted.start and bool(wanted.image)
    reinstall = may_install and consent.allows(REINSTALL)
    needs_install = reinstall or (may_install and not has_software(state, wanted))
    if state.staged and needs_install:
        _require_consent_to_install(state, wanted, consent, label)
        return Step.RESUME
    settled = has_software(state, wanted) and state.booted and not needs_install
    # An image in the drive may be any old leftover, so it does not stand in for a reinstall.
    installing = state.installing and not (reinstall and state.leftovers)
    if state.transferring or ((installing or state.staged) and not settled):
        return Step.JOIN
    if wanted.start and not has_mode(state, wanted):
        return _decide_mode(state, wanted, consent)
    if state.mode == NIC_MODE and not state.versioned:
        if wanted.mode is None and (wanted.image or wanted.version):
            raise AccelError(
                "it is in NIC mode, where it runs no OS", "Declare `mode: dpu`, or `mode: nic` to keep that."
            )
        return Step.KEEP
    if not needs_install:
        return Step.KEEP
    _require_consent_to_install(state, wanted, consent, label)
    return Step.INSTALL
