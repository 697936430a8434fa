"""Erases an NVMe drive in the strongest way that it offered at enrolment."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..._host.devices import nvme, nvme_queues
from ..._host.devices.nvme import Drive, Facts, Namespace, SanitizeLog, Shape
from ..._host.pci.sysfs import Function
from ...device_kinds import kind_of
from ...errors import AccelError
from ..job import Job
from . import nvme_layout
from .base import OWN_WORD, SAMPLED, Method, Outcome, Survey

# Each with its bit in the drive's capabilities and its action, or with its secure-erase setting.
_SANITIZES = {"sanitize crypto erase": (1, 4), "sanitize block erase": (2, 2), "sanitize overwrite": (4, 3)}
_FORMATS = {"format crypto erase": 2, "format user data erase": 1}
_WRITE_ZEROES = "write zeroes"
SAMPLES = 64
POLL_INTERVAL = 1.0
# Polls for which a drive may go on showing the sanitize before ours.
_LOG_LAG = 10
_CHECK_IT = "Have the drive checked."


def offered_erases(facts: Facts) -> list[str]:
    """The strongest first."""
    offers = {name: bool(facts.sanitize_capabilities & bit) for name, (bit, _) in _SANITIZES.items()}
    offers.update(zip(_FORMATS, (facts.formats and facts.formats_by_key, facts.formats)))
    return [name for name, offered in {**offers, _WRITE_ZEROES: facts.writes_zeroes}.items() if offered]


def _open(job: Job) -> Drive:
    drive = Drive(nvme_queues.Controller(job.open()))
    if drive.has_other_hosts():
        raise AccelError("another controller reaches the same media, which an erase would take too", "Leave it out.")
    return drive


def _evidence(drive: Drive) -> dict[str, str]:
    running, staged, slots = drive.firmware_slots()
    version = drive.facts().firmware
    held = [f"{slot}={image}" for slot, image in enumerate(slots, start=1) if image]
    summary = " ".join([f"running={running}", f"next={staged}", *held])
    return {"nvme_firmware": version, "nvme_slots": summary} if version else {}


@contextmanager
def _witnessed(drive: Drive, namespaces: list[Namespace], must_be_zeros: bool) -> Iterator[None]:
    """Leave marks all over the drive, and require that what happens inside takes them away."""
    places = [
        (namespace, block)
        for namespace in namespaces
        for block in sorted({(namespace.shape.blocks - 1) * n // (SAMPLES - 1) for n in range(SAMPLES)})
    ]
    mark = os.urandom(nvme_queues.PAGE)
    for namespace, block in places:
        drive.write(namespace, block, mark[: namespace.block_size])
    for namespace, block in places:
        if drive.read(namespace, block) != mark[: namespace.block_size]:
            raise AccelError(f"block {block} of namespace {namespace.number} did not keep a pattern", _CHECK_IT)
    yield
    for namespace, block in places:
        found = drive.read(namespace, block)
        # Only written zeros must read as zeros: after a change of key, for one, blocks are noise.
        if mark[:16] in found or (must_be_zeros and any(found)):
            raise AccelError(f"block {block} of namespace {namespace.number} was not erased", _CHECK_IT)


def _await_sanitize(drive: Drive, job: Job) -> SanitizeLog:
    while (log := drive.sanitize_log()).status == nvme.SANITIZING:
        job.progress(log.progress)
        time.sleep(POLL_INTERVAL)
    return log


def _succeeded(log: SanitizeLog, erase: str) -> bool:
    return log.status in (nvme.SANITIZED, nvme.SANITIZED_AND_DEALLOCATED) and log.action == _SANITIZES[erase][1]


def _sanitize(drive: Drive, job: Job, erase: str) -> None:
    drive.start_sanitize(_SANITIZES[erase][1])
    for _ in range(_LOG_LAG):
        log = drive.sanitize_log()
        # An old success says that the drive has been written since, if only by our marks.
        if log.status == nvme.SANITIZING or log.unwritten_since:
            break
        time.sleep(POLL_INTERVAL)
    log = _await_sanitize(drive, job)
    if not _succeeded(log, erase):
        raise AccelError(f"its log shows no {erase} that succeeded, but status {log.status}", _CHECK_IT)


def _by_sanitize(drive: Drive, job: Job, erase: str, layout: list[Shape]) -> str:
    """This reaches all of the media, whatever the namespaces are."""
    was_running = drive.sanitize_log().status == nvme.SANITIZING
    log = _await_sanitize(drive, job)
    if was_running and _succeeded(log, erase):
        # Nothing can write to a drive while it sanitizes, so whoever began this one, it will do.
        return OWN_WORD
    if log.status == nvme.SANITIZE_FAILED:
        # Until one succeeds, the drive takes no marks.
        _sanitize(drive, job, erase)
    with _witnessed(drive, nvme_layout.restore(drive, layout), must_be_zeros=False):
        _sanitize(drive, job, erase)
    return SAMPLED


def _write_zeroes(drive: Drive, job: Job, namespaces: list[Namespace]) -> None:
    done, total = 0, sum(namespace.shape.blocks for namespace in namespaces)
    for namespace in namespaces:
        for block in range(0, namespace.shape.blocks, nvme.MOST_BLOCKS):
            count = min(nvme.MOST_BLOCKS, namespace.shape.blocks - block)
            drive.write_zeroes(namespace, block, count)
            done += count
            job.progress(done / total)
        drive.flush(namespace)


def _by_namespace(drive: Drive, job: Job, erase: str, layout: list[Shape]) -> list[Namespace]:
    facts = drive.facts()
    has_free_space = facts.manages_namespaces and facts.unallocated
    namespaces = nvme_layout.span(drive) if has_free_space else nvme_layout.restore(drive, layout)
    if not has_free_space and facts.manages_namespaces and drive.facts().unallocated:
        # The tenant had filled space that the enrolled layout leaves free.
        namespaces = nvme_layout.span(drive)
    with _witnessed(drive, namespaces, must_be_zeros=erase == _WRITE_ZEROES):
        if erase == _WRITE_ZEROES:
            _write_zeroes(drive, job, namespaces)
        else:
            nvme_layout.format_each(drive, {each.number: each.shape for each in namespaces}, _FORMATS[erase])
    return namespaces


def _size(namespaces: list[Namespace]) -> int:
    return sum(namespace.shape.blocks * namespace.block_size for namespace in namespaces)


class Nvme(Method):
    TIME_LIMIT = 12 * 3600
    FIXES = GIVES_EVIDENCE = True

    @staticmethod
    def is_default(function: Function) -> bool:
        return kind_of(function.vendor_id, function.device_id, function.pci_class) == "nvme"

    def objection(self, function: Function) -> str | None:
        return None if self.is_default(function) else "it is not an NVMe drive"

    def survey(self, job: Job) -> Survey:
        drive = _open(job)
        facts, namespaces = drive.facts(), drive.namespaces()
        erases = offered_erases(facts)
        if not erases:
            raise AccelError("it offers none of sanitize, format and write zeroes", "Leave the drive out.")
        if any(namespace.block_size > nvme_queues.PAGE for namespace in namespaces):
            raise AccelError("its blocks are larger than 4 KiB", "Format it with smaller ones.")
        layout = [namespace.shape for namespace in namespaces] or [drive.shape_of_free_space()]
        serial = f"{facts.model} {facts.serial}"
        fixed = {"erase": erases[0], "drive": serial, "layout": [list(shape) for shape in layout]}
        return Survey(fixed, _evidence(drive), serial)

    def run(self, job: Job, fixed: Mapping[str, Any]) -> Outcome:
        drive = _open(job)
        facts, erase, layout = drive.facts(), fixed["erase"], [Shape(*shape) for shape in fixed["layout"]]
        # Many drives have no PCIe serial number, so only this tells that another has been put in the slot.
        if f"{facts.model} {facts.serial}" != fixed["drive"]:
            raise AccelError(
                f"it is {facts.model} {facts.serial}, not the {fixed['drive']} that was enrolled, and was not erased",
                "Rebaseline it.",
            )
        if erase not in offered_erases(facts):
            raise AccelError(f"it no longer offers {erase}", _CHECK_IT)
        if erase in _SANITIZES:
            verified = _by_sanitize(drive, job, erase, layout)
            covered = max(_size(nvme_layout.restore(drive, layout)), facts.capacity)
        else:
            verified, covered = SAMPLED, _size(_by_namespace(drive, job, erase, layout))
            nvme_layout.restore(drive, layout)
        return Outcome(verified, covered, {"erase": erase}, _evidence(drive))
