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
from .patience import impatient
from .systems import find_card
from .watch import Watch

if TYPE_CHECKING:
    from .session import Session

WRITING = (Step.MODE, Step.INSTALL, Step.RESUME)


class Card:
    def __init__(self, session: Session, wanted: WantedCard, consent: Consent) -> None:
        self._session = session
        self._wanted = wanted
        self._consent = consent
        self._task = wanted.task
        self._seen_down = False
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
        wanted.pairing.check(family.serial, family.uuid)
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
        with suppress(UnreachableError), impatient():
            state = self._family.read(self._task)
            return state.booted and state.healthy
        return False

    def await_up(self) -> None:
        with about(self._consent.target):
            state = self._watch.until(lambda seen: seen.booted and seen.healthy, self._wanted.boot_timeout)
            if not (state.booted and state.healthy):
                raise AccelError(f"it is not up ({state.progress}), so no OS was started", "Check its console.")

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

    def ensure(self, wait: bool, check_mode: bool) -> dict[str, Any]:
        wanted = self._wanted
        # A card that has just got power has no BMC at first, and no version until it has booted.
        before = state = self._watch.until(
            lambda seen: seen.booted or seen.transferring or seen.staged or seen.installing or seen.failure,
            wanted.boot_timeout,
        )
        step = decide(before, wanted.probe.answers() if wanted.probe else before.booted, wanted, self._consent)
        if step in WRITING:
            self._check_safe_to_write(step, before)
            if not check_mode:
                state = self._write(step, wait)
        if step is Step.KEEP or (wait and not check_mode):
            patience = wanted.install_timeout if step is not Step.KEEP else wanted.boot_timeout if before.booted else 0
            state = self._await_ready(state, patience, check_mode)

        ready = self._obstacle(state) is None and (step not in WRITING or (wait and not check_mode))
        tidy = ready and state.leftovers
        if tidy and not check_mode:
            self._family.tidy()
        return {
            "changed": step in WRITING or tidy,
            "step": step.value,
            "ready": ready and not (tidy and check_mode),
            "staged": state.staged and not ready,
            "serial": self._family.serial,
            "version": state.version,
            "mode": state.mode,
            "task": self._task,
            "diff": self._diff(step, before),
            "warnings": []
            if state.versioned or not wanted.version
            else [f"{self._consent.target} reports no version to check."],
        }

    def _diff(self, step: Step, before: CardState) -> dict[str, Any]:
        if step is Step.MODE:
            return {"before": {"mode": before.mode}, "after": {"mode": self._wanted.mode}}
        if step in WRITING:
            return {
                "before": {"version": before.version},
                "after": {"version": self._wanted.version or self._wanted.image},
            }
        return {"before": {"installer": "inserted"}, "after": {"installer": "ejected"}}

    def _check_safe_to_write(self, step: Step, state: CardState) -> None:
        self._wanted.pairing.require_proof(self._family.serial, self._family.uuid)
        if step is not Step.MODE:
            self._family.check_installable()
            if self._wanted.probe and not state.version:
                self._wanted.probe.require_sight()

    def _write(self, step: Step, wait: bool) -> CardState:
        if step is Step.MODE:
            self._family.set_mode(str(self._wanted.mode))
            if wait:
                raise AccelError(
                    "its new mode takes effect at a power cycle", "Turn the server off and on.", changed=True
                )
        elif step is Step.INSTALL:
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
        if self._wanted.probe and not self._wanted.probe.answers():
            return f"{self._wanted.probe} does not answer"
        return None

    def _is_over(self, state: CardState) -> bool:
        at_rest = state.booted and not state.transferring and not state.installing
        as_wanted = has_mode(state, self._wanted) and has_software(state, self._wanted)
        return bool(state.failure) or (at_rest and not as_wanted) or self._obstacle(state) is None

    def _await_ready(self, state: CardState, timeout: int, check_mode: bool) -> CardState:
        if not self._is_over(state):
            state = self._watch.until(self._is_over, timeout)
        obstacle = self._obstacle(state)
        if obstacle:
            # Or every later run would wait for this install again.
            if state.leftovers and not state.transferring and not check_mode:
                with suppress(UnreachableError):
                    self._family.tidy()
            raise AccelError(obstacle, "Check its `image` and `version`, and its console; then run again.")
        return state
