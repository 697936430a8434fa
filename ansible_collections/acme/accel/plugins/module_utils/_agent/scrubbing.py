"""One scrub of one device, from the reset to the certificate, and the survey that it is held to."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from .._host.pci import loan
from .._host.pci.sysfs import Function
from ..errors import AccelError
from . import firmware, steps
from .firmware import FirmwareError, version_of
from .job import Job
from .ledger import timestamp
from .progress import Progress
from .states import Entry, Step, name_of

CERTIFICATE_FORMAT = 1


@contextmanager
def _time_limit(step: Step) -> Iterator[None]:
    limit = steps.time_limit_of(step)

    def expire(*_: object) -> None:
        raise AccelError(f"`{name_of(step)}` did not end in {limit:g} s", "Have it checked, or raise its `timeout`.")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def survey(entry: Entry) -> Entry:
    """With its baseline, its serial number, and all else that its methods fix."""
    function = Function(entry.address)
    loan.take_back(function)
    fixed, evidence, serial = {}, {}, function.serial and entry.identity
    with closing(Job(function)) as job:
        for step in entry.steps:
            method = steps.method_of(step)
            if method.FIXES or (method.GIVES_EVIDENCE and entry.check_firmware):
                job.open()
                with _time_limit(step):
                    found = method.survey(job)
                job.close()
                fixed[name_of(step)], serial = found.fixed, found.serial or serial
                evidence.update(found.evidence)
        baseline = {**evidence, **firmware.read_rom(job.open())} if entry.check_firmware else {}
    return entry._replace(fixed=fixed, serial=serial, baseline=baseline)


def require_ready(entry: Entry, function: Function) -> None:
    """Raise, with nothing touched, where the scrub must wait. Another card's scrub fails instead."""
    if function.identity == entry.identity:
        steps.check(function, entry.steps)
        for step in entry.steps:
            steps.method_of(step).require_ready(function)


def _check_firmware(entry: Entry, evidence: dict[str, str], job: Job) -> dict[str, Any]:
    record: dict[str, Any] = {"result": "unchecked", "evidence": {}}
    if entry.check_firmware:
        evidence = {**evidence, **firmware.read_rom(job.open())}
        if not entry.baseline:
            raise FirmwareError(
                f"it has no firmware baseline from before its last tenant, and is at {version_of(evidence)}",
                "Check its firmware, then rebaseline it.",
            )
        if evidence != entry.baseline:
            raise FirmwareError(
                f"its firmware has changed: {firmware.changes(entry.baseline, evidence)}",
                "Restore the firmware and scrub it again, or rebaseline it if the change was yours.",
            )
        firmware.require_version(evidence, entry.versions, "Update its firmware, or correct its `firmware_version`.")
        record = {"result": "rebaselined" if entry.accepted else "matched", "evidence": evidence}
    if entry.accepted:
        before = entry.accepted["baseline"]
        record |= {"quarantine": entry.accepted["quarantine"], "version": version_of(record["evidence"])}
        record |= {"previous_version": version_of(before), "previous_evidence": before}
    return record


def _run(entry: Entry, step: Step, job: Job, evidence: dict[str, str]) -> dict[str, Any]:
    name, method, begun = name_of(step), steps.method_of(step), time.monotonic()
    if method.FIXES and name not in entry.fixed:
        raise FirmwareError(
            f"`{name}` has no baseline for it, because a tenant had it at enrolment",
            "Check its firmware, then rebaseline it.",
        )
    with _time_limit(step):
        outcome = method.run(job, entry.fixed.get(name, {}))
    # Closing resets it, which ends whatever the step left running.
    job.close()
    job.require_alive(f"`{name}`")
    evidence.update(outcome.evidence)
    seconds = round(time.monotonic() - begun, 1)
    return {"method": name, "verified": outcome.verified, "bytes": outcome.bytes, **outcome.details, "seconds": seconds}


def scrub(entry: Entry, job: Job) -> dict[str, Any]:
    """Return the certificate, or raise."""
    started = timestamp()
    if job.function.identity != entry.identity:
        raise AccelError(f"it is {job.function.identity}, not the {entry.identity} that was enrolled", "Rebaseline it.")
    # First, so that nothing that the tenant left running writes behind the scrub.
    job.open().reset()
    job.require_alive("its reset")
    records, evidence = [], dict[str, str]()
    for step in entry.steps:
        with closing(Progress(entry.address, name_of(step))) as progress:
            job.progress = progress.advance
            records.append(_run(entry, step, job, evidence))
    # Only a device that is back on VFIO, and in nobody's hands, can be opened.
    job.open()
    return {
        "format": CERTIFICATE_FORMAT,
        "address": entry.address,
        "identity": entry.identity,
        "serial": entry.serial,
        "last_tenant": entry.tenant,
        "started": started,
        "firmware": _check_firmware(entry, evidence, job),
        "steps": records,
        "finished": timestamp(),
    }
