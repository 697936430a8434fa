"""Holds a node in `manageable` and in maintenance, in which Ironic neither deploys it nor corrects its power."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..cloud.ironic import Ironic, Node
from ..consent import ERASE, INTERRUPT, Consent
from ..errors import AccelError
from ..waiting import wait_for
from . import ironic_children
from .ironic_node import (
    AVAILABLE,
    CHECKED,
    ENROLL,
    MANAGEABLE,
    OUR_MAINTENANCE,
    RECORD,
    TAKEN_FROM,
    came_from_the_pool,
    describe,
    is_ours,
    lease_of,
    require_same_server,
    use_of,
    why_not_ours_to_take,
)
from .record import FAILED, HELD, READY, Request, digest_of_cards, left_alone, outcome

_ON = "power on"


class IronicGate:
    def __init__(self, ironic: Ironic, name: str, request: Request, consent: Consent, timeout: int) -> None:
        self._consent = consent
        self._ironic, self._request, self._timeout = ironic, request, timeout
        self._node = ironic.node(name)
        self._uuid: str = self._node["uuid"]
        if self._node["parent_node"]:
            raise AccelError(f"{name} is a child node", "Name its parent.")
        self._children = ironic.children(self._uuid)
        self._is_from_the_pool = came_from_the_pool(self._node)

    def _look(self) -> Node:
        self._node = self._ironic.node(self._uuid)
        return self._node

    def _await(self, is_over: Callable[[Node], object]) -> None:
        wait_for(lambda: is_over(self._look()), self._timeout)

    def _trouble(self, cause: str) -> AccelError:
        return AccelError(
            f"{cause}: {self._node['last_error'] or 'Ironic gives no reason'}", "Put that right, and run again."
        )

    def _is_held_by_us(self) -> bool:
        lease = lease_of(self._node)
        return lease is not None and lease.holder == self._request.holder

    def _why_leave(self) -> str | None:
        return why_not_ours_to_take(self._node, self._children, self._request.holder)

    def _is_checked(self) -> bool:
        checked = (self._node["instance_info"] or {}).get(CHECKED)
        is_open = self._node["provision_state"] == AVAILABLE and not self._node["maintenance"]
        return is_open and checked == digest_of_cards(self._request.cards)

    def _record(self, state: str) -> None:
        origin = {TAKEN_FROM: AVAILABLE} if self._is_from_the_pool and state != READY else {}
        operations = [{"op": "add", "path": f"/extra/{RECORD}", "value": self._request.record(state, **origin)}]
        marker = f"/instance_info/{CHECKED}"
        if state == READY:
            operations.append({"op": "add", "path": marker, "value": digest_of_cards(self._request.cards)})
        elif CHECKED in (self._node["instance_info"] or {}):
            operations.append({"op": "remove", "path": marker})
        self._ironic.patch(self._uuid, operations)

    def _manage(self) -> None:
        self._ironic.request_state(self._uuid, "provision", "manage")
        self._await(lambda node: not node["target_provision_state"])
        if self._node["provision_state"] != MANAGEABLE:
            raise self._trouble(f"it is {self._node['provision_state']}, not manageable")

    def _identity(self) -> str:
        return describe(self._node, self._ironic.nameplate(self._node))

    def _require_erasable(self) -> None:
        """Ironic cleans what is provided. Only a node that was free already is known to have nothing to lose."""
        if not self._is_from_the_pool and not self._consent.allows(ERASE):
            cause = f"it is {self._node['provision_state']}, and `provide` would erase it ({self._identity()})"
            self._consent.require([ERASE], cause, "If its disks may go")

    def hold(self, bmc: str | None, rearm: bool) -> dict[str, Any]:
        request, before = self._request, self._node["provision_state"]
        reason = self._why_leave() or (is_ours(self._node) and request.why_not_yet(self._node["extra"].get(RECORD)))
        if reason:
            return left_alone(reason)
        if self._is_checked() and not rearm:
            return left_alone("its cards have been checked since its last deployment")
        try:
            self._require_erasable()
        except AccelError as request_for_consent:
            # No failure: a schedule meets such nodes at every run.
            return {**left_alone(str(request_for_consent)), **request_for_consent.details}
        if bmc:
            require_same_server(self._node, bmc)
        if self._node.get("disable_power_off"):
            raise AccelError("the node must never be turned off, which its cards may need", "Leave it out of the run.")
        if self._is_held_by_us() and before == MANAGEABLE:
            return outcome(HELD, HELD, held=True)
        if before == ENROLL and not request.check_mode:
            # Until then, Ironic has not read its power.
            self._manage()
        if self._node["power_state"] == _ON:
            cause = f"it is on, and Ironic will clean it afterwards ({self._identity()})"
            self._consent.require([INTERRUPT], cause, "If nothing on it is needed")
        reason = None if request.check_mode else self._take()
        return left_alone(reason) if reason else outcome(before, HELD, held=True)

    def _take(self) -> str | None:
        """Ironic has no conditional write. So write what stops a deployment, and then see whether one had begun."""
        lease, found = self._request.lease(len(self._request.cards)), self._node["provision_state"]
        self._ironic.set_maintenance(self._uuid, f"{OUR_MAINTENANCE}{lease}")
        self._look()
        if not self._is_held_by_us():
            return "someone else took it at the same moment"
        if use_of(self._node):
            self._ironic.end_maintenance(self._uuid)
            return f"it {use_of(self._node)}"
        if self._node["provision_state"] != found and not self._consent.allows(ERASE):
            self._ironic.end_maintenance(self._uuid)
            return f"someone made it {self._node['provision_state']} at the same moment"
        # First, because afterwards nothing else shows where it came from.
        self._record(HELD)
        if self._node["provision_state"] == AVAILABLE:
            self._manage()
        for child in self._children:
            if child["provision_state"] != ENROLL:
                self._ironic.set_maintenance(child["uuid"], f"{OUR_MAINTENANCE}its parent is held")
        return None

    def release(self, enrol_children: bool) -> dict[str, Any]:
        if self._is_checked():
            return outcome(AVAILABLE, AVAILABLE, held=False, provision_state=AVAILABLE)
        if not self._is_held_by_us() or self._node["provision_state"] != MANAGEABLE:
            raise AccelError("this run does not hold it, so it was not provided", "Hold it again, and check its cards.")
        self._require_erasable()
        if not self._request.check_mode:
            self._hand_back(enrol_children)
        return outcome(HELD, AVAILABLE, held=False, provision_state=self._node["provision_state"])

    def _hand_back(self, enrol_children: bool) -> None:
        # With "on" in its record, Ironic would start the server as soon as maintenance ends.
        if self._node["power_state"] == _ON:
            self._ironic.request_state(self._uuid, "power", "power off")
            self._await(lambda node: not node["target_power_state"])
            if self._node["power_state"] == _ON:
                raise self._trouble("Ironic did not turn it off")
        if enrol_children:
            ironic_children.enrol(self._ironic, self._node, self._children, self._request)
        self._record(READY)
        for node in (*filter(is_ours, self._children), self._node):
            self._ironic.end_maintenance(node["uuid"])
        self._ironic.request_state(self._uuid, "provision", "provide")
        # Real cleaning takes far longer than this waits, and is Ironic's to finish.
        self._await(lambda node: node["provision_state"] not in (MANAGEABLE, "cleaning"))
        if self._node["provision_state"] in (MANAGEABLE, "clean failed"):
            raise self._trouble(f"after `provide` it is {self._node['provision_state']}")

    def fail(self) -> dict[str, Any]:
        reason = self._why_leave()
        if reason:
            return left_alone(reason)
        before, after = self._node["maintenance_reason"], f"{OUR_MAINTENANCE}failed: {self._request.reason}"
        if before != after and not self._request.check_mode:
            self._ironic.set_maintenance(self._uuid, after)
            self._record(FAILED)
        return outcome(before or self._node["provision_state"], after, held=False)
