"""HPE's iLO 5, 6 and 7. It takes no boot change during POST, which `Starter` learns from its refusal."""

from __future__ import annotations

from ..documents import Document, string
from ..stage import Stage
from .standard import Make

# HPE's "Master the Redfish server states".
_BY_POST_STATE = {
    "Reset": Stage.SELF_TEST,
    "InPost": Stage.SELF_TEST,
    "InPostDiscoveryStart": Stage.SELF_TEST,
    "InPostDiscoveryComplete": Stage.FIRMWARE,
    "FinishedPost": Stage.OS,
}


class Ilo(Make):
    self_test_is_certain = True
    may_say_setup = True
    # libredfish's hpe.rs: ForceRestart is the cold boot.
    warm_resets = ("GracefulRestart", "ForceRestart")

    def is_this(self) -> bool:
        return self._is_branded("Hpe")

    def own_stage(self, system: Document) -> Stage:
        return _BY_POST_STATE.get(string(system, "Oem", "Hpe", "PostState") or "", Stage.UNKNOWN)
