"""Proof that a card sits in this server. A typo in a BMC's address must not reflash a neighbour's card."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import AccelError


@dataclass(frozen=True)
class Pairing:
    declared: str | None
    """The serial number in the inventory."""
    fitted: list[str | None]
    """Those of the cards that the server's own BMC lists, with None for a card that it lists without one."""

    def _is_listed(self, serial: str | None) -> bool:
        return serial is not None and serial.upper() in [each.strip().upper() for each in self.fitted if each]

    def check(self, serial: str | None, uuid: str | None) -> None:
        """Fail on evidence against. An IPU gives no serial number, so its UUID stands in."""
        identity = serial or uuid or "with no serial number"
        if self.declared and identity.upper() != self.declared.upper():
            evidence = f"the inventory has {self.declared}"
        elif serial and self.fitted and all(self.fitted) and not self._is_listed(serial):
            evidence = f"the server holds {', '.join(map(str, self.fitted))}"
        else:
            return
        raise AccelError(f"this BMC belongs to card {identity}, but {evidence}", "Correct the card's BMC address.")

    def require_proof(self, serial: str | None, uuid: str | None) -> None:
        """Before a write, lack of evidence against is not enough."""
        if not self.declared and not self._is_listed(serial):
            raise AccelError(
                f"the server's BMC does not list card {serial or uuid}, so nothing proves that it is in this server",
                "Check that it is, and give that as its `serial` in the inventory.",
            )
