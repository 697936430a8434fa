"""What an action of a resource takes. A BMC says so beside the action, in an ActionInfo, or not at all."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from .documents import Document, action, array, dig, string

if TYPE_CHECKING:
    from .session import Session


class Action:
    def __init__(self, session: Session, resource: Document, name: str) -> None:
        self._session = session
        self._offer = dig(resource, "Actions", f"#{name}")
        self.target = action(resource, name)

    @cached_property
    def _parameters(self) -> dict[str | None, Document]:
        info = self._session.find(string(self._offer, "@Redfish.ActionInfo"), optional=True)
        return {string(each, "Name"): each for each in array(info, "Parameters")}

    def lacks(self, parameter: str) -> bool:
        """Only an ActionInfo can tell."""
        return bool(self._parameters) and parameter not in self._parameters

    def allowed(self, parameter: str) -> list[str]:
        """Empty where the BMC does not say."""
        listed = array(self._offer, f"{parameter}@Redfish.AllowableValues")
        listed = listed or array(self._parameters.get(parameter), "AllowableValues")
        # Some BMCs put the list inside another.
        return [str(value) for each in listed for value in (each if isinstance(each, list) else [each])]

    def best(self, parameter: str, *values: str) -> str:
        """The first of `values` that is allowed, or else the first."""
        allowed = self.allowed(parameter)
        return next((value for value in values if value in allowed), values[0])
