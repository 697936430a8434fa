"""Intel IPU: its controller downloads the whole image, and is reset to boot it. Only a probe shows its OS."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...errors import AccelError
from ..documents import Document, UnreachableError, action, string
from ..tasks import find_task, start_task, transfer_stage
from .base import CardState
from .standard import StandardDpu


class IntelIpu(StandardDpu):
    @staticmethod
    def recognises(root: Document, system: Document) -> bool:
        return "Intel IPU" in (string(root, "Name") or "")

    @property
    def uuids(self) -> list[str]:
        # Intel's source gives one only to the service root, which is the card's own.
        return [*super().uuids, *filter(None, [string(self.session.root, "UUID")])]

    def __str__(self) -> str:
        name = f"serial number {self.serial}" if self.serial else f"UUID {next(iter(self.uuids), 'unknown')}"
        return f"Intel IPU, {name}"

    def read(self, task: str | None) -> CardState:
        if not self.probe:
            raise AccelError("an IPU does not report whether its OS is up", "Give it `ready`.")
        tasks = self.tasks.read()
        ours = find_task(tasks, task)
        state = super().read(task)
        transfer = transfer_stage(tasks)
        staged = state.staged or (bool(transfer) and state.leftovers)
        return replace(state, transfer=transfer, staged=staged, failure=(ours and ours.failure) or state.failure)

    def check_installable(self) -> None:
        super().check_installable()
        if not str(self.image).lower().startswith("https://"):
            raise AccelError("an IPU downloads only over HTTPS", "Serve the image with a certificate that it trusts.")

    def insert(self, image: str) -> str | None:
        return start_task(self.session, lambda: self.controls.drive.start_insert(image, TransferMethod="Upload"))

    def restart(self) -> None:
        manager = next(iter(self.session.members(self.system, "Links", "ManagedBy")), {})
        # The manager is what serves Redfish, so it may be gone before it has answered.
        with suppress(UnreachableError):
            self.session.post(action(manager, "Manager.Reset"), {"ResetType": "ForceRestart"})
