"""Brings one card to its mode and version, and waits until it is healthy. What differs by make is in `families`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .. import progress
from ..consent import REINSTALL, Consent
from ..errors import AccelError, about
from .card_plan import Step, WantedCard, decide, has_mode, has_software
from .documents import UnreachableError
from .families import recognise
from .families.base import CardState, Family
from .nic_firmware import NicFirmware
from .patience import impatient
from .systems import find_card
from .watch import Watch

if TYPE_CHECKING:
    from .session import Session

WRITING = (Step.MODE, Step.INSTALL, Step.RESUME)
# A BlueField's BMC samples the card every 30 s.
_VERSION_LAG = 90


class Card:
    def __init__(self, session: Session, wanted: WantedCard, consent: Consent, can_cycle_power: bool = False) -> None:
        """`can_cycle_power`: where a result asks for a power cycle, the caller will see to it."""
        self._session = session
        self._wanted = wanted
        self._consent = consent
        self._task = wanted.task
        self._seen_down = False
        self._has_sent_image = False
        self._has_leftovers = False
        self._nic = NicFirmware(consent.target, can_cycle_power)
        self._stages: list[tuple[float, str]] = []
        self._beside: Sequence[Card] = ()
        self._watch = Watch(self._read)

    @cached_property
    def _family(self) -> Family:
        wanted = self._wanted
        system = find_card(self._session, wanted.pairing.declared)
        family = recognise(self._session.root, system)(
            self._session, system, wanted.image, wanted.probe, wanted.boot_timeout
        )
        wanted.pairing.check(family.serial, family.uuids)
        return family

    def _read(self) -> CardState:
        for other in self._beside:
            other._glance()
        return self._look()

    def _look(self) -> CardState:
        try:
            state = self._family.read(self._task)
        except UnreachableError:
            self._report("waiting for its BMC")
            raise
        if self._wanted.probe and state.booted and state.answers is None:
            state = replace(state, answers=self._wanted.probe.answers())
        self._seen_down |= not state.booted
        if state.transfer:
            self._report(state.transfer)
        elif state.installing and not (state.booted and has_software(state, self._wanted)):
            self._report("installing" + ("" if state.booted else f" ({state.progress})"))
        elif not state.booted:
            self._report(f"booting ({state.progress})")
        elif self._stages:
            self._report(f"running {state.version or 'with no version to report'}")
        return state

    def _glance(self) -> None:
        """Only to show its progress. Whatever is wrong is found when its turn comes."""
        with suppress(AccelError), impatient():
            self._look()

    def _report(self, stage: str) -> None:
        if not self._stages or stage != self._stages[-1][1]:
            self._stages.append((time.monotonic(), stage))
            progress.report(self._consent.target, stage)

    def is_up(self) -> bool:
        """Whether it is booted and healthy at this moment, whatever its version."""
        with suppress(UnreachableError):
            return self._family.is_up()
        return False

    def require_visible_boot(self) -> None:
        with about(self._consent.target), suppress(UnreachableError):
            self._family.require_visible_boot()

    def await_up(self) -> None:
        with about(self._consent.target):
            with impatient():
                is_up = self.is_up()
            if not is_up:
                state = self._watch.until(lambda seen: seen.booted and seen.healthy, self._wanted.boot_timeout)
                if not (state.booted and state.healthy):
                    raise AccelError(f"it is not up ({state.progress}), so no OS was started", "Check its console.")
        self.require_visible_boot()

    @property
    def busy_for(self) -> float:
        """Seconds from its first stage to its latest."""
        return self._stages[-1][0] - self._stages[0][0] if self._stages else 0

    def finish(self, beside: Sequence[Card], check_mode: bool) -> dict[str, Any]:
        """See what `ensure` began to its end, with an eye on the cards that install meanwhile."""
        self._wanted, self._beside = replace(self._wanted, start=False), beside
        try:
            return self.ensure(wait=True, check_mode=check_mode)
        finally:
            self._beside = ()

    def finish_after_power_cycle(self) -> dict[str, Any]:
        self._task = None
        self._nic.note_power_cycle()
        return self.finish([], check_mode=False)

    def ensure(self, wait: bool, check_mode: bool) -> dict[str, Any]:
        try:
            return self._ensure(wait, check_mode)
        except AccelError as error:
            if not check_mode and (self._has_sent_image or self._has_leftovers):
                self._clean_up_after(error)
            raise

    def _clean_up_after(self, error: AccelError) -> None:
        """Left armed, the card's next restart would erase it."""
        try:
            self._family.tidy()
            left = "Nothing is left armed or inserted"
        except AccelError:
            left = "Its BMC may still have an override and an image"
        error.next_step = f"{left}. {error.next_step}"
        error.details["changed"] = True

    def _first_look(self) -> CardState:
        wanted = self._wanted
        is_ours = self._has_sent_image or self._task or not wanted.start

        def is_telling(seen: CardState) -> object:
            # An image that another run staged may be a leftover under a working OS, whose probe is briefly silent.
            return seen.booted or (is_ours if seen.staged else seen.transferring or seen.installing) or seen.failure

        def lacks_version(seen: CardState) -> bool:
            return seen.booted and seen.versioned and not (seen.version or seen.transferring or seen.installing)

        # A card that has just got power has no BMC at first, and no version until a little after it has booted.
        state = self._watch.until(is_telling, wanted.boot_timeout)
        if lacks_version(state) and (wanted.image or wanted.version):
            state = self._watch.until(lambda seen: not lacks_version(seen), min(wanted.boot_timeout, _VERSION_LAG))
        return replace(state, answers=wanted.probe.answers()) if wanted.probe and state.answers is None else state

    def _ensure(self, wait: bool, check_mode: bool) -> dict[str, Any]:
        wanted = self._wanted
        before = state = self._first_look()
        if before.failure and self._task:
            raise self._not_ready(before)
        step = decide(before, wanted, self._consent, self._family)
        if step in WRITING:
            self._check_safe_to_write(step)
        else:
            self._has_leftovers = before.leftovers
        if step in (Step.INSTALL, Step.JOIN) and not check_mode:
            self._nic.note_install(self._family)
        if step in WRITING and not check_mode:
            state = self._write(step, before, wait)
        if step is Step.KEEP or (wait and not check_mode):
            patience = wanted.install_timeout if step is not Step.KEEP else wanted.boot_timeout if before.booted else 0
            state = self._await_ready(state, patience)

        ready = self._obstacle(state) is None and (step not in WRITING or (wait and not check_mode))
        if ready:
            self._nic.read_back(self._family, may_be_pending=wanted.held and state.has_kept_power)
        tidy = ready and state.leftovers
        # Until the power cycle, what is untidy tells a later run that one is due.
        if ready and not check_mode and (tidy or self._has_sent_image) and not self._nic.awaits_caller:
            self._family.tidy()
        return {
            "changed": step in WRITING or tidy,
            "step": step.value,
            "ready": ready and not (tidy and check_mode),
            "staged": state.staged and not ready,
            "serial": self._family.serial,
            "version": state.version,
            "nic_firmware": self._nic.version,
            "needs_power_cycle": self._nic.needs_power_cycle,
            "mode": state.mode,
            "task": self._task,
            "diff": self._diff(step, before),
            "warnings": self._warnings(state),
        }

    def _warnings(self, state: CardState) -> list[str]:
        name, warnings = self._consent.target, self._nic.warnings
        if self._wanted.version and not state.versioned:
            warnings.append(f"{name} reports no version to check.")
        if self._nic.version and not self._has_sent_image and (left := self._family.left_behind()):
            warnings.append(f"{name} was installed by another run, and {left}.")
        return warnings

    def _diff(self, step: Step, before: CardState) -> dict[str, Any]:
        if step is Step.MODE:
            return {"before": {"mode": before.mode}, "after": {"mode": self._wanted.mode}}
        if step in WRITING:
            return {
                "before": {"version": before.version},
                "after": {"version": self._wanted.version or self._wanted.image},
            }
        return {"before": {"installer": "inserted"}, "after": {"installer": "ejected"}}

    def _check_safe_to_write(self, step: Step) -> None:
        self._wanted.pairing.require_proof(self._family.serial, self._family.uuids)
        if step is not Step.MODE:
            self._family.check_installable()

    def _write(self, step: Step, before: CardState, wait: bool) -> CardState:
        if step is Step.MODE:
            self._family.set_mode(str(self._wanted.mode))
            if wait:
                raise AccelError(
                    "its new mode takes effect at a power cycle", "Turn the server off and on.", changed=True
                )
        else:
            self._has_sent_image = True
        if step is Step.INSTALL:
            if before.installing:
                # It may be another run's, which is not to be cut short.
                self._watch.until(lambda seen: not seen.installing, self._wanted.install_timeout)
            self._task, self._seen_down = self._family.install(), False
        # Without `wait`, a first call leaves a download running so that other cards can start theirs.
        patient = wait or step is Step.RESUME
        state = self._watch.until(
            lambda seen: not (patient and seen.staged and seen.transferring), self._wanted.install_timeout
        )
        if state.staged and not state.transferring:
            self._family.boot_staged()
            return replace(state, staged=False, booted=False)
        return state

    def _obstacle(self, state: CardState) -> str | None:
        if state.failure:
            return f"its update failed: {state.failure}"
        if state.answers and not state.booted:
            return f"{self._wanted.probe} answers, but {state.progress}"
        if state.transferring or not state.booted:
            return f"it has not finished booting ({state.progress})"
        # After a reinstall the version is no proof, because the old OS had it too.
        if self._task and self._consent.allows(REINSTALL) and state.installing and not self._seen_down:
            return "it has not restarted since its update"
        if not has_mode(state, self._wanted):
            return f"it is in {state.mode} mode, not {self._wanted.mode}"
        if not has_software(state, self._wanted):
            return f"it reports {state.version or 'no version'}, not {self._wanted.version or 'the image'}"
        if not state.healthy:
            return "its BMC reports it unhealthy"
        if state.answers is False:
            return f"{self._wanted.probe} does not answer"
        return None

    def _is_over(self, state: CardState) -> bool:
        at_rest = state.booted and not state.transferring and not state.installing
        as_wanted = has_mode(state, self._wanted) and has_software(state, self._wanted)
        return bool(state.failure) or (at_rest and not as_wanted) or self._obstacle(state) is None

    def _await_ready(self, state: CardState, timeout: int) -> CardState:
        if not self._is_over(state):
            state = self._watch.until(self._is_over, timeout)
        if self._obstacle(state):
            raise self._not_ready(state)
        return state

    def _not_ready(self, state: CardState) -> AccelError:
        probe, cause = self._wanted.probe, str(self._obstacle(state))
        if probe and state.answers is False and (blindness := probe.blindness()):
            return AccelError(f"{cause}, and cannot be probed, because {blindness}", "Correct its `ready`.")
        return AccelError(cause, "Check its `image` and `version`, and its console; then run again.")
