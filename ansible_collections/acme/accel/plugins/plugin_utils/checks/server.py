"""The checks of one server that need no BMC: its own variables, and then how they fit the rest of the inventory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from ansible import context
from ansible.errors import AnsibleError

from ...module_utils._core.server_names import ServerNames
from ...module_utils.errors import AccelError, about
from ..inventory import NAMING, VARIABLES, find_problems
from .awx import Job
from .fleet import Fleet, places_of, read_fleet
from .naming import check_names, refuse_cut_list
from .once import once
from .places import Place, clashes
from .rendering import Variables


class ServerCheck:
    def __init__(self, task: Any, templar: Any, task_vars: Mapping[str, Any]) -> None:
        self.task, self._templar = task, templar
        self.server = str(task_vars["inventory_hostname"])
        self.variables = Variables(templar, task_vars)
        self.job = Job(task_vars)
        self.warnings: list[str] = []
        # The hook reads a BareMetalHost's BMCs and cards only once it holds it.
        self.is_declared_in_metal3 = "acme.accel.metal3_hook" in task_vars.get("ansible_play_role_names", ())

    def everyone(self) -> Iterator[tuple[str, Variables]]:
        """Not from `hostvars`, which lacks the play's variables and renders a password along with its address."""
        written, manager = self.variables.written, self.task.get_variable_manager()
        hosts = {"_hosts": written["ansible_play_batch"], "_hosts_all": written["ansible_play_hosts_all"]}
        for name in dict.fromkeys([*written["groups"].get("accel_servers", ()), *hosts["_hosts_all"]]):
            try:
                found = manager.get_vars(self.task.get_play(), manager._inventory.get_host(name), self.task, **hosts)
            except AnsibleError:
                # As when a server outside --limit has a vault of its own.
                self.warnings.append(f"The variables of {name} cannot be read, so its BMC is compared with no other.")
                found = {}
            yield str(name), Variables(self._templar, found)

    @cached_property
    def fleet(self) -> Fleet:
        return once(self.task, "fleet", lambda: read_fleet(self.everyone()))

    @cached_property
    def places(self) -> list[Place]:
        return places_of(self.server, self.variables)

    @cached_property
    def named(self) -> dict[str, ServerNames]:
        """Those of the variables that name servers which are not empty."""
        parsed = {name: parse(self.variables.get(name) or None) for name, parse in NAMING.items()}
        return {name: names for name, names in parsed.items() if names.entries}

    @cached_property
    def fingerprint(self) -> str:
        return self.job.fingerprint(self.places, self.named)

    @cached_property
    def was_checked(self) -> bool:
        return self.job.was_checked(self.server, self.fingerprint)

    def own_problems(self) -> list[str]:
        written = self.variables.written
        refuse_cut_list(written, context.CLIARGS.get("extra_vars") or ())
        rendered, problems = {}, []
        for name in filter(written.__contains__, VARIABLES):
            try:
                rendered[name] = self.variables.get(name)
            except AccelError as error:
                problems.append(str(error))
        return problems or find_problems(rendered, written)

    def check_consent(self) -> None:
        self.job.refuse_relaunch(self.named)
        if not self.was_checked:
            self.job.refuse_unchecked(self.named)
        if self.job.is_slice:
            return
        for variable, names in self.named.items():
            with about(variable):
                groups = self.variables.written["groups"]
                check_names(names, self.fleet.targets, groups, cards_are_known=not self.is_declared_in_metal3)

    def clashes(self) -> list[str]:
        if not self.places:
            return []
        others = [each for each in self.fleet.places if each.server != self.server]
        return [str(clash) for clash in clashes(self.places, others, self.fleet.resolved)]
