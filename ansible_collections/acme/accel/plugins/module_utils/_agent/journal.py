"""The service's log. It follows the ledger, so that it also shows what the hook and operators did."""

from __future__ import annotations

import logging

from .ledger import transaction
from .states import QUARANTINED

log = logging.getLogger(__name__)
_PRIORITIES = {logging.INFO: 6, logging.WARNING: 4}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # systemd reads a priority at the start of each line, so no message may start a line of its own.
        return f"<{_PRIORITIES.get(record.levelno, 3)}>{' '.join(super().format(record).split())}"


def set_up() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])


class Follower:
    def __init__(self) -> None:
        self._last: int | None = None

    def log_new_events(self) -> bool:
        """Whether there were any."""
        with transaction(writes=False) as ledger:
            events = ledger.history_after(self._last)
        for number, address, event in events:
            self._last = number
            level = logging.ERROR if event["state"] == QUARANTINED or "incident" in event else logging.INFO
            tenant = f" (tenant {event['tenant']})" if event["tenant"] else ""
            tenant += f"; incident: {event['incident']}" if "incident" in event else ""
            tenant += "; Placement has forgotten that tenant" if "forgotten" in event else ""
            log.log(
                level, "%s is %s%s: %s%s", address, event["state"], " and held" * event["held"], event["reason"], tenant
            )
        return bool(events)
