"""Holds a BareMetalHost by our own pause. Each step is one patch, which fails if the host has changed meanwhile."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..cloud.api import ConflictError
from ..errors import AccelError
from .cluster import Cluster, Document, RejectedError
from .metal3_host import LEASE, OUR_LABELS, OUR_PAUSE, PAUSED, READY_LABEL, RESULT, Host, hardware_labels
from .record import FAILED, HELD, READY, Request, left_alone, outcome

Changes = Mapping[str, "str | None"]
_ARMED, _RELEASED = "armed", "released"


def _pointer(field: str, key: str) -> str:
    return f"/metadata/{field}/{key.replace('/', '~1')}"


def _operations(field: str, present: Mapping[str, str], changes: Changes) -> list[Document]:
    operations: list[Document] = [] if present else [{"op": "add", "path": f"/metadata/{field}", "value": {}}]
    for key, value in changes.items():
        if value is not None:
            operations.append({"op": "add", "path": _pointer(field, key), "value": value})
        elif key in present:
            operations.append({"op": "remove", "path": _pointer(field, key)})
    return operations


class Metal3Gate:
    """One look at the host. After a ConflictError, make another."""

    def __init__(self, cluster: Cluster, namespace: str, name: str, request: Request) -> None:
        self._cluster, self._place, self._request = cluster, (namespace, name), request
        self._host = Host(cluster.host(namespace, name))

    def _patch(self, annotations: Changes, labels: Changes) -> None:
        if self._request.check_mode:
            return
        host = self._host
        version = host.metadata["resourceVersion"]
        tests = [{"op": "test", "path": _pointer("annotations", PAUSED), "value": OUR_PAUSE}] if host.is_gated else []
        tests.append({"op": "test", "path": "/metadata/resourceVersion", "value": version})
        changes = _operations("annotations", host.annotations, annotations) + _operations("labels", host.labels, labels)
        try:
            after = Host(self._cluster.patch_host(*self._place, tests + changes))
        except RejectedError as error:
            if self._cluster.host(*self._place)["metadata"]["resourceVersion"] != version:
                raise ConflictError("it keeps changing", "Run again.") from error
            raise
        for present, wanted in ((after.annotations, annotations), (after.labels, labels)):
            if any(present.get(key) != value for key, value in wanted.items()):
                raise AccelError("Kubernetes did not keep the change", "See which webhook rewrites this host.")

    def _result(self, state: str) -> str:
        return json.dumps(self._request.record(state, declared=self._host.declared))

    def _is_held_by_us(self) -> bool:
        host = self._host
        return host.is_gated and host.lease is not None and host.lease.holder == self._request.holder

    def _why_leave(self) -> str | None:
        host = self._host
        if host.why_not_ours():
            return host.why_not_ours()
        if not host.is_gated:
            return "its gate is not armed"
        return f"it is {host.lease}" if host.lease and host.lease.keeps_out(self._request.holder) else None

    def arm(self) -> dict[str, Any]:
        host = self._host
        if host.why_not_ours():
            raise AccelError(f"its gate cannot be armed: {host.why_not_ours()}", "Wait until it is available.")
        if host.is_gated:
            return outcome(_ARMED, _ARMED, held=False)
        self._patch({PAUSED: OUR_PAUSE, LEASE: None, RESULT: None}, {READY_LABEL: None})
        return outcome(_RELEASED, _ARMED, held=False)

    def hold(self, rearm: bool) -> dict[str, Any]:
        host, request = self._host, self._request
        is_rearming = rearm and not host.is_gated and not host.why_not_ours()
        is_as_it_failed = host.result.get("declared") == host.declared and not rearm
        reason = None if is_rearming else self._why_leave() or (is_as_it_failed and request.why_not_yet(host.result))
        if reason:
            return left_alone(reason)
        if host.spec.get("disablePowerOff"):
            raise AccelError("the host must never be turned off, which its cards may need", "Lift its pause yourself.")
        if self._is_held_by_us():
            return outcome(HELD, HELD, held=True)
        lease = str(request.lease(self._count_cards()))
        self._patch({PAUSED: OUR_PAUSE, LEASE: lease, RESULT: self._result(HELD)}, {READY_LABEL: None})
        return outcome(_ARMED if host.is_gated else _RELEASED, HELD, held=True)

    def _count_cards(self) -> int:
        """A faulty declaration is found again once the host is held, and can be recorded then."""
        try:
            return len(self._host.cards() or self._request.cards)
        except AccelError:
            return 0

    def release(self, devices: list[dict[str, Any]]) -> dict[str, Any]:
        host = self._host
        if PAUSED not in host.annotations and host.labels.get(READY_LABEL) == "true":
            return outcome(_RELEASED, _RELEASED, held=False)
        reason = self._why_leave() or (not self._is_held_by_us() and "this run does not hold it")
        if not reason and host.result.get("declared") != host.declared:
            reason = "its BMC or its cards were declared anew meanwhile"
        if reason:
            raise AccelError(f"it was not released, because {reason}", "Run again.")
        labels = {READY_LABEL: "true", **hardware_labels(devices, len(self._request.results))}
        self._patch({PAUSED: None, LEASE: None, RESULT: self._result(READY)}, {**dict.fromkeys(OUR_LABELS), **labels})
        return outcome(HELD, _RELEASED, held=False, labels=labels)

    def fail(self) -> dict[str, Any]:
        host = self._host
        reason = self._why_leave()
        if reason:
            return left_alone(reason)
        after = f"failed: {self._request.reason}"
        if not host.lease and host.result.get("reason") == self._request.reason:
            return outcome(after, after, held=False)
        # What failed is what was declared when it was held, so that an edit since then is tried at once.
        record = self._request.record(FAILED, declared=host.result.get("declared"))
        self._patch({LEASE: None, RESULT: json.dumps(record)}, {READY_LABEL: None})
        return outcome(HELD, after, held=False)
