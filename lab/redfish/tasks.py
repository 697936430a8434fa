"""A BMC's task service."""

import json
import time
from datetime import UTC, datetime

from lab.redfish.service import ROOT, HangUpError, Json, RedfishError, Reply, Service, collection, link, resource

TASK_SERVICE = f"{ROOT}/TaskService"
TASKS = f"{TASK_SERVICE}/Tasks"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Tasks:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._count = 0
        self.listed: dict[str, Json] = {}
        self.unrelated: list[Json] = []
        self._begun = 0.0

    def refuse_if_busy(self) -> None:
        if any(task["TaskState"] == "Running" and task not in self.unrelated for task in self.listed.values()):
            raise RedfishError(400, "ResourceInUse", "Another update is in progress")

    def start(self, target: str | None = None, body: Json | None = None) -> Json:
        """With `target`, the task keeps its request, as OpenBMC's do."""
        path = f"{TASKS}/{self._count}"
        self._count += 1
        self._begun = time.monotonic()
        self.listed |= resource(
            path, "Task.v1_4_3", TaskState="Running", TaskStatus="OK", Messages=[], StartTime=_now()
        )
        if target:
            self.listed[path]["Payload"] = {"HttpOperation": "POST", "TargetUri": target, "JsonBody": json.dumps(body)}
        self._service.world.record(self._service.name, event="update started")
        return self.listed[path]

    def add_unrelated(self, name: str, state: str) -> Json:
        """Somebody's job that is no update, as an iDRAC lists one."""
        path = f"{TASKS}/JID_{len(self.unrelated) + 1}"
        self.listed |= resource(path, "Task.v1_4_3", Name=name, TaskState=state, TaskStatus="OK")
        self.unrelated.append(self.listed[path])
        return self.listed[path]

    def accepted(self, task: Json) -> Reply:
        if self._service.faulty("drop_after_update"):
            raise HangUpError
        return Reply(202, dict(task), {"Location": f"{task['@odata.id']}/Monitor"})

    def end(self, task: Json, image_exists: bool) -> bool:
        """Return whether the image has arrived."""
        faulty = self._service.faulty
        failed = not image_exists or any(map(faulty, ("bad_image", "critical_task", "task_vanishes_failed")))
        task |= {"TaskState": "Completed", "PercentComplete": 100, "EndTime": _now()}
        if failed:
            message = "The update package is invalid." if image_exists else "Transfer of the image failed."
            task["TaskState"] = "Completed" if faulty("critical_task") else "Exception"
            task |= {"TaskStatus": "Critical", "Messages": [{"Message": message, "Severity": "Critical"}]}
        if any(map(faulty, ("task_vanishes_done", "task_vanishes_failed", "restart_in_update"))):
            self.listed.clear()
        if faulty("restart_in_update"):
            self._service.restart_bmc()
        return not failed

    def _percent(self) -> int:
        share = (time.monotonic() - self._begun) / (self._service.world.delays.transfer or 1)
        return min(int(share * 10), 9) * 10

    def documents(self) -> dict[str, Json]:
        return {
            **resource(TASK_SERVICE, "TaskService.v1_1_4", DateTime=_now(), Tasks=link(TASKS)),
            **collection(TASKS, "Task", self.listed),
            **{path: {"PercentComplete": self._percent(), **task} for path, task in self.listed.items()},
        }

    def show(self, tree: dict[str, Json]) -> None:
        """Beside the tasks that a capture has."""
        captured = [each["@odata.id"] for each in tree.get(TASKS, {}).get("Members", [])]
        tree |= self.documents() | collection(TASKS, "Task", dict.fromkeys([*captured, *self.listed]))
