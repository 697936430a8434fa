"""The service's keepers for one host, on a clock that runs fast, with every request that they send counted."""

import time

import requests

from ansible_collections.acme.accel.plugins.module_utils._agent import host, workers
from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from tests.support.ledger_world import Clock


class Keepers:
    def __init__(self, addresses, monkeypatch):
        self.clock, self.sent, self._is_counting = Clock(monkeypatch), [], False
        self._keepers = [Keeper(address, workers.placement) for address in addresses]

        def counted(session, request, real=requests.Session.send, **options):
            if self._is_counting:
                self.sent.append((time.monotonic(), request.method, request.path_url))
            return real(session, request, **options)

        monkeypatch.setattr(requests.Session, "send", counted)

    def wake(self):
        host.wake_service()
        for keeper in self._keepers:
            keeper.schedule.wake()

    def run(self, seconds):
        """The requests of that time."""
        self.sent, self._is_counting = [], True
        for _ in range(seconds):
            for keeper in self._keepers:
                if time.monotonic() >= keeper.schedule.next_look:
                    keeper.look(routine=True)
            self.clock.skip(1)
        self._is_counting = False
        return self.sent

    def busiest_minute(self, seconds):
        times = [moment for moment, *_ in self.run(seconds)]
        return max((sum(start <= each < start + 60 for each in times) for start in times), default=0)
