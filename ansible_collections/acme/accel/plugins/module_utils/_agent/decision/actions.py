"""What a decision can tell its caller to do."""

from __future__ import annotations

from typing import NamedTuple

from ..states import Entry

NOTHING = "nothing"
# For the hook.
WAIT, REFUSE = "wait", "refuse"
# For the service. After an ASK, it decides again with the answer.
ASK_PLACEMENT, ASK_LIBVIRT, ASK_HOOK = "ask Placement", "ask libvirt", "ask for proof of the hook"
POLL, CLOSE, OPEN, SCRUB = "watch its allocation", "close", "open", "scrub"


class Decision(NamedTuple):
    entry: Entry
    action: str = NOTHING
    why: str | None = None
    """The cause of a refusal, or what stands in the device's way."""
