"""What an AWX job may do with consent.

After AWX's source. `awx_meta_vars`, in models/unified_jobs.py, tells a job how it and the workflow directly above it
were launched, and nothing of slices. `create_unified_job`, in models/jobs.py, runs slices in a workflow that has their
template's name.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.server_names import ServerNames
from ...module_utils.errors import AccelError
from ..artifacts import key
from .places import Place

CONSENT = ("accel_interrupt", "accel_erase", "accel_reinstall")
_USE_CHECK = "Run acme.accel.check first, unsliced, in the outermost workflow, as `acme.accel rollout` does."

Named = Mapping[str, ServerNames]


@dataclass(frozen=True)
class Job:
    variables: Mapping[str, Any]

    def _told(self, name: str) -> Any:
        return self.variables.get(f"awx_{name}", self.variables.get(f"tower_{name}"))

    @property
    def is_slice(self) -> bool:
        """Where a name is missing, it may be one."""
        workflow, template = self._told("workflow_job_name"), self._told("job_template_name")
        is_in_workflow = workflow or self._told("workflow_job_id") or self._told("job_launch_type") == "workflow"
        return bool(is_in_workflow) and (workflow == template or not (workflow and template))

    @property
    def _is_nested(self) -> bool:
        return bool(self._told("workflow_job_launch_type") == "workflow")

    def fingerprint(self, places: Sequence[Place], named: Named) -> str:
        """Of what a check has passed for one server. It begins with the version of its recipe."""
        consent = [[entry.written for entry in named[name].entries] if name in named else [] for name in CONSENT]
        return "1:" + hashlib.sha256(repr((self._told("inventory_id"), places, consent)).encode()).hexdigest()[:32]

    def was_checked(self, server: str, fingerprint: str) -> bool:
        """Whether an earlier job of its workflow has passed this server, and this consent."""
        artifact = self.variables.get(key(server, "check"))
        if not isinstance(artifact, Mapping):
            return False
        if artifact.get("outcome") != "done":
            raise AccelError("the check of the whole inventory has refused it", "See why in that job's output.")
        if artifact.get("fingerprint") != fingerprint:
            raise AccelError("its BMCs or the consent are not those that were checked", "Launch the workflow anew.")
        return True

    def refuse_relaunch(self, named: Named) -> None:
        given = [name for name in CONSENT if name in named]
        if given and "relaunch" in (self._told("job_launch_type"), self._told("workflow_job_launch_type")):
            raise AccelError(
                f"this relaunch would repeat {' and '.join(given)}, and consent is for one run",
                "Launch the template anew, and give only the consent that is still needed.",
            )

    def refuse_unchecked(self, named: Named) -> None:
        if self._is_nested and named.keys() & CONSENT:
            raise AccelError("in a workflow within a workflow, a job cannot tell consent from its relaunch", _USE_CHECK)
        # With the other slices hidden, a misspelt subtraction would go unnoticed.
        subtracts = any(entry.subtracts for names in named.values() for entry in names.entries)
        if self.is_slice and (subtracts or named.keys() & {"accel_erase", "accel_reinstall"}):
            raise AccelError("a slice cannot see whether consent names the right servers", _USE_CHECK)

    def require_whole_view(self) -> None:
        if self.is_slice:
            raise AccelError("a slice cannot check the whole inventory", _USE_CHECK)
