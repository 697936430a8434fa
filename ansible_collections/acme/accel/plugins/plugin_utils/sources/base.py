"""What the inventory plugins share: one host for each server, in accel_servers and in constructed groups."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ...module_utils._redfish.signature import comparable
from ...module_utils.ansible_module import missing_library
from ...module_utils.errors import AccelError
from ..inventory import find_problems

Variables = dict[str, Any]
GROUP = "accel_servers"


def _has_password(declared: Variables) -> bool:
    return any("password" in (card.get("bmc") or {}) for card in declared.get("accel_nested", []))


def with_serial(declared: Variables, serial: object) -> Variables:
    """The serial number that an inspection has found, unless the maker has filled none in."""
    if "accel_bmc" not in declared or not comparable(serial):
        return declared
    return {**declared, "accel_bmc": {**declared["accel_bmc"], "serial": str(serial).strip()}}


def vetted(declare: Callable[[], Variables]) -> Variables:
    """A mistake on one server fails that server when it is used, and shows nothing of what was written."""
    try:
        declared = declare()
        problems = find_problems(declared)
    except AccelError as error:
        problems = [str(error)]
    if not problems and _has_password(declared):
        problems = ["a card's password is stored with it. Take that out, and use accel_card_bmc_defaults."]
    return {"accel_source_problem": " ".join(problems)} if problems else declared


class Source(BaseInventoryPlugin, Constructable):  # type: ignore[misc]
    SUFFIX: str

    def servers(self) -> Iterable[tuple[str, Variables]]:
        raise NotImplementedError

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((f"{self.SUFFIX}.yml", f"{self.SUFFIX}.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path)
        self._read_config_data(path)
        try:
            if self.get_option("page_size") < 1:
                raise AccelError("page_size is not above zero", "Correct it.")
            servers = list(self.servers())
        except AccelError as error:
            raise AnsibleParserError(str(error)) from None
        except ModuleNotFoundError as error:
            raise AnsibleParserError(missing_library(error)) from None
        inventory.add_group(GROUP)
        for name, variables in servers:
            self._add(name, variables)

    def _add(self, name: str, variables: Mapping[str, Any]) -> None:
        self.inventory.add_host(name, GROUP)
        for key, value in variables.items():
            self.inventory.set_variable(name, key, value)
        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
