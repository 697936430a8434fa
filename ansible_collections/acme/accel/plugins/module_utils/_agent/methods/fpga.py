"""Replaces a tenant's logic with the operator's scrub bitstream, then overwrites the memory that this maps."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, ClassVar

from ..._host.devices import bitstreams, fpgas
from ..._host.pci import drivers
from ..._host.pci.sysfs import Function, read_text
from ...errors import AccelError
from ...values import absolute_path
from ...waiting import wait_for
from .. import programs
from ..job import Job
from .bar import Bar, bar_numbers
from .base import Method, Outcome, Parser, Survey

EVIDENCE_WAIT = 30.0


def _run(command: list[str]) -> tuple[int, str]:
    ended = programs.run(*command)
    return ended.status, ended.last_words


def _is_listed(function: Function, module: str) -> bool:
    """A loan forces the driver on the device, and xocl would crash the host on one that it does not list."""
    lines = (read_text(drivers.MODULES / os.uname().release / "modules.alias") or "").splitlines()
    modalias = function.attribute("modalias") or ""
    return any(fnmatchcase(modalias, line.split()[1]) for line in lines if line.endswith(f" {module}"))


@contextmanager
def _lent(job: Job, card: fpgas.Fpga) -> Iterator[None]:
    with job.on_driver(card.MODULE):
        card.wait_until_ready()
        card.check_fit()
        card.check_reloads()
        yield


def _evidence(card: fpgas.Fpga, awaited: Collection[str]) -> dict[str, str]:
    """The board controller's drivers come last, one by one. What never comes is left out, and so cannot match."""
    readings = [card.evidence()]

    def has_settled() -> bool:
        readings.append(card.evidence())
        return len(readings) > 2 and readings[-1] == readings[-2] and readings[-1].keys() >= set(awaited)

    wait_for(has_settled, EVIDENCE_WAIT)
    return readings[-1]


class Fpga(Method):
    SETTINGS: ClassVar[Mapping[str, Parser]] = {"image": absolute_path, "bars": bar_numbers}
    REQUIRED = ("image", "bars")
    FIXES = True
    GIVES_EVIDENCE = True

    def _card(self, function: Function) -> fpgas.Fpga:
        """Raises for whatever can be seen to be wrong without touching the device."""
        card = fpgas.fpga_for(function, bitstreams.read(self.settings["image"]))
        if not _is_listed(function, card.MODULE):
            raise AccelError(
                f"{card.bitstream.path} needs the driver {card.DRIVER}, which is missing or is not for this function",
                "Check the address and the image, or install the driver.",
            )
        if isinstance(card, fpgas.Dfl) and 0 in self.settings["bars"]:
            raise AccelError("its BAR 0 holds the card's management registers", "Take it out of `bars`.")
        card.tool()
        return card

    def _bar(self) -> Bar:
        return Bar({"bars": self.settings["bars"]})

    def objection(self, function: Function) -> str | None:
        try:
            self._card(function)
        except AccelError as error:
            return error.cause
        return self._bar().objection(function)

    def survey(self, job: Job) -> Survey:
        card = self._card(job.function)
        with _lent(job, card):
            evidence = _evidence(card, card.COUNTERS)
        return Survey({"image_sha256": card.bitstream.sha256, "evidence_keys": sorted(evidence)}, evidence)

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        card = self._card(job.function)
        image = card.bitstream
        # The image alone decides which memory the BARs reach, so another image is another method.
        if image.sha256 != fixed.get("image_sha256"):
            raise AccelError(
                f"{image.path} is not the image that it was enrolled with",
                "Put that image back and scrub it again, or rebaseline it if the change was yours.",
            )
        with _lent(job, card):
            evidence = _evidence(card, fixed["evidence_keys"])
            card.load(_run)
        job.require_alive("loading the image")
        details = {"image_sha256": image.sha256, "image_id": str(image.id), "bars": self.settings["bars"]}
        return replace(self._bar().run(job, {}), details=details, evidence=evidence)
