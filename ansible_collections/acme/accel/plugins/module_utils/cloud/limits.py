"""Nova's unified limits in Keystone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Optional

from ..errors import AccelError
from .identity import Identity

UNLIMITED = -1
# A resource, and a project's id or None for its default.
Key = tuple[str, Optional[str]]


@dataclass(frozen=True)
class Limit:
    id: str
    value: int


class Limits:
    def __init__(self, identity: Identity, endpoint: Mapping[str, Any]) -> None:
        self._identity = identity
        self.endpoint_id: str = endpoint["id"]
        self._place = {key: endpoint[key] for key in ("service_id", "region_id") if endpoint[key]}

    def _stored(self) -> Iterator[tuple[Key, Limit]]:
        for each in self._identity.listing("registered_limits", **self._place):
            yield (each["resource_name"], None), Limit(each["id"], each["default_limit"])
        for each in self._identity.listing("limits", **self._place):
            # Nova does not read a domain's.
            if each["project_id"]:
                yield (each["resource_name"], each["project_id"]), Limit(each["id"], each["resource_limit"])

    def read(self) -> dict[Key, int]:
        return {key: limit.value for key, limit in self._stored()}

    def _write(self, key: Key, old: Limit | None, value: int | None) -> None:
        resource, project = key
        kind, field = ("limit", "resource_limit") if project else ("registered_limit", "default_limit")
        if old is None:
            new = {
                **self._place,
                "resource_name": resource,
                field: value,
                **({"project_id": project} if project else {}),
            }
            self._identity.call("POST", f"/{kind}s", {f"{kind}s": [new]})
        elif value is None:
            self._identity.call("DELETE", f"/{kind}s/{old.id}")
        else:
            self._identity.call("PATCH", f"/{kind}s/{old.id}", {kind: {field: value}})

    def write(self, wanted: Mapping[Key, int | None]) -> None:
        """None removes a limit."""

        def order(key: Key) -> int:
            # Keystone takes a project's limit only for as long as its resource has a default.
            return 1 if key[1] else 2 if wanted[key] is None else 0

        stored = dict(self._stored())
        for key in sorted(wanted, key=order):
            if wanted[key] != (stored[key].value if key in stored else None):
                self._write(key, stored.get(key), wanted[key])
        written = self.read()
        for resource, _ in (key for key, value in wanted.items() if written.get(key) != value):
            raise AccelError(
                f"a limit on {resource} does not read back from Keystone",
                "Check that the login sees every project's limits, which an older Keystone shows only to system scope.",
            )


def changes(stored: Mapping[Key, int], wanted: Mapping[Key, int | None]) -> dict[Key, int | None]:
    return {key: value for key, value in wanted.items() if stored.get(key) != value}


def diff_of(stored: Mapping[Key, int], changed: Mapping[Key, int | None], names: Mapping[str, str]) -> dict[str, Any]:
    def shown(values: Mapping[Key, int | None]) -> dict[str, Any]:
        return {
            f"{resource} for {names.get(project, project)}" if project else f"{resource} by default": value
            for (resource, project), value in values.items()
            if (resource, project) in changed and value is not None
        }

    return {"before": shown(stored), "after": shown(changed)}
