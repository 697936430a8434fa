"""What became of each server in `provision`: a table for people, and an artifact for AWX."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Result = Mapping[str, Any]

FAILED, NOT_STARTED = "failed", "not started"
_HEADINGS = ("SERVER", "CARD", "OUTCOME", "TIME", "DETAIL")
_STEPS = {"keep": "unchanged", "mode": "mode changed", "install": "installed", "resume": "installed", "join": "joined"}
_HOOKS = {"ironic_hook": ("ironic_node", "ironic_cloud"), "metal3_hook": ("metal3_namespace", "metal3_host")}


def card_results(results: Iterable[Result]) -> list[dict[str, Any]]:
    latest = [result["cards"] for result in results if "cards" in result][-1:]
    read = (card for cards in latest for card in cards if card["step"] or card["ready"])
    return [{key: card[key] for key in ("name", "serial", "version", "mode")} for card in read]


def _clock(seconds: int) -> str:
    return f"{seconds // 60}:{seconds % 60:02}"


@dataclass(frozen=True)
class Outcome:
    server: str
    variables: Mapping[str, Any]
    has_failed: bool
    check_mode: bool

    def _result(self, name: str) -> Result:
        return self.variables.get(f"provision_{name}") or {}

    @property
    def _results(self) -> list[Result]:
        return [self._result(name) for name in ("brought_up", "boot", "checked")]

    @property
    def word(self) -> str:
        if self.has_failed:
            return FAILED
        if not self._result("brought_up"):
            return NOT_STARTED
        if self._result("brought_up").get("skipped"):
            return "passed over"
        if not any(result.get("changed") for result in self._results):
            return "unchanged"
        return "would change" if self.check_mode else "installed" if self._result("boot")["installed"] else "changed"

    @property
    def detail(self) -> str:
        if self.word == FAILED:
            return str(self.variables["ansible_failed_result"].get("msg", "")).removeprefix(f"{self.server}: ")
        if self.word == NOT_STARTED:
            return "an earlier batch had a failure"
        if self.word != "passed over":
            return ""
        hooks = (hook for hook, names in _HOOKS.items() if any(self.variables.get(f"accel_{name}") for name in names))
        return next((f"its cards are brought up by acme.accel.{hook}" for hook in hooks), "it has no accel_bmc")

    def artifact(self) -> dict[str, Any]:
        if self.word in (FAILED, NOT_STARTED):
            return {"server": self.server, "outcome": "unfinished", "reason": self.detail}
        return {"server": self.server, "outcome": "done", "cards": card_results(self._results)}

    def _card_word(self, card: Result, checked: Result) -> str:
        if FAILED in (card["step"], checked.get("step")):
            return FAILED
        if not card["step"]:
            return "not read"
        if card["ready"]:
            return _STEPS[card["step"]]
        return "would change" if self.check_mode else "not ready"

    def rows(self) -> Iterator[tuple[str, ...]]:
        yield self.server, "", self.word, _clock(sum(each.get("elapsed", 0) for each in self._results)), self.detail
        last = self._result("checked") or self._result("boot")
        checked = {card["name"]: card for card in last.get("cards", [])}
        for card in self._result("brought_up").get("cards", []):
            word = self._card_word(card, checked.get(card["name"], {}))
            yield self.server, card["name"], word, _clock(card["elapsed"]), card["version"] or ""


def table(outcomes: Sequence[Outcome]) -> list[str]:
    """The failures come last, where the eye lands."""
    ordered = sorted(outcomes, key=lambda outcome: outcome.has_failed)
    rows = [_HEADINGS, *(row for outcome in ordered for row in outcome.rows())]
    widths = [max(len(row[column]) for row in rows) for column in range(len(_HEADINGS) - 1)]
    lines = ["  ".join([*map(str.ljust, row, widths), row[-1]]).rstrip() for row in rows]
    counts = Counter(outcome.word for outcome in ordered)
    return [*lines, "", "Servers: " + ", ".join(f"{count} {word}" for word, count in counts.items())]
