"""A device under Nova that Alice is running with, with the gate up and a clock that a test can put forward."""

import hashlib

from ansible_collections.acme.accel.plugins.module_utils._agent.keeper import Keeper
from tests.support.drives import SECTOR, fit
from tests.support.host import ALICE, CARD, SECRET
from tests.support.ledger_world import Clock, Providers


class Rented:
    def __init__(self, host, monkeypatch, is_drive=False, also=(), **request):
        self.host, self.clock, self.placement = host, Clock(monkeypatch), Providers(addresses=(CARD, *also))
        self.provider = self.placement.of[CARD]
        self.drive = fit(host, monkeypatch, formats=True) if is_drive else None
        self.card = host.cards[CARD] if is_drive else host.add()
        for address in also:
            host.add(address)
        host.ask("enrolled", CARD, *also, may_erase=True, **request)
        self._keepers = [Keeper(address, lambda: self.placement) for address in (CARD, *also)]
        host.start_gate()
        self.look()
        self.provider.allocate(ALICE)
        host.start(ALICE)
        if is_drive:
            self.drive.media[500] = SECRET.ljust(SECTOR)
        self.look()

    def look(self):
        for keeper in self._keepers * 3:
            self.host.glance()
            keeper.look()
        self.host.glance()

    def wait(self, seconds):
        self.look()
        self.clock.skip(seconds)
        self.look()

    def delete(self):
        self.host.destroy(ALICE)
        self.provider.consumer = None
        self.look()

    def stands(self):
        """Its state, its tenant, and whether Alice's data is on it."""
        self.look()
        content = self.drive.media[500] if self.drive else self.card.memory
        return self.host.entry().state, self.host.entry().tenant, content[:16] == SECRET

    @property
    def version(self):
        return hashlib.sha256(self.card.rom).hexdigest()
