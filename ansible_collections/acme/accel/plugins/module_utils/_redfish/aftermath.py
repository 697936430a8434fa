"""After a failure: leaves nothing armed or inserted, and adds to the error the state that the server is in."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ..errors import AccelError
from .override import CD, SETUP, LockedInPostError
from .stage import Stage

if TYPE_CHECKING:
    from .system import System

_WORDS = {
    Stage.OFF: "off",
    Stage.SELF_TEST: "in its self-test",
    Stage.FIRMWARE: "in its firmware, with no OS running",
    Stage.SETUP: "in firmware setup",
    Stage.OS: "running an OS, by its BMC's word",
    Stage.UNKNOWN: "on",
}


def _disarm(system: System) -> None:
    # Any other is the operator's own.
    if system.override.read().target not in (None, CD, SETUP):
        return
    try:
        system.override.disarm(disk_too=True)
    except LockedInPostError:
        # No OS runs during POST.
        system.power_off(gently=False)
        system.override.disarm(disk_too=True)


def _state_in_words(system: System) -> str:
    state = system.state()
    left = [f"an override to {state.armed.target}"] * bool(state.armed.target) + ["an image"] * (
        not system.drive.is_empty
    )
    return f"The server is {_WORDS[state.stage]}" + (f", and its BMC still has {' and '.join(left)}" if left else "")


def clean_up_after(error: AccelError, system: System, image: str | None) -> None:
    with suppress(AccelError):
        if system.drive.holds(image):
            system.drive.eject()
    with suppress(AccelError):
        _disarm(system)
    try:
        state = _state_in_words(system)
    except AccelError:
        state = "The server's state is unknown, and its BMC may still have an override and an image"
    error.next_step = f"{state}{'' if system.was_reset else '. It was not restarted'}. {error.next_step}"
    error.details["changed"] = system.was_reset or system.drive.has_changed or system.override.has_displaced
