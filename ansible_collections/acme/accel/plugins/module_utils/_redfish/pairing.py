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

    def check(self, serial: str | None, uuids: list[str]) -> None:
        """Fail on evidence against. An IPU gives no serial number, so its UUID stands in."""
        names = [serial] if serial else uuids or ["with no serial number"]
        if self.declared and self.declared.upper() not in map(str.upper, names):
            evidence = f"the inventory has {self.declared}"
        elif serial and self.fitted and all(self.fitted) and not self._is_listed(serial):
            evidence = f"the server holds {', '.join(map(str, self.fitted))}"
        else:
            return
        raise AccelError(f"this BMC belongs to card {names[0]}, but {evidence}", "Correct the card's BMC address.")

    def require_proof(self, serial: str | None, uuids: list[str]) -> None:
        """Before a write, lack of evidence against is not enough."""
        if not self.declared and not self._is_listed(serial):
            if not (name := serial or next(iter(uuids), None)):
                raise AccelError(
                    "it has neither a serial number nor a UUID, so nothing proves that it is in this server",
                    "Update its firmware, or install it by hand.",
                )
            raise AccelError(
                f"the server's BMC does not list card {name}, so nothing proves that it is in this server",
                "Check that it is, and give that as its `serial` in the inventory.",
            )
