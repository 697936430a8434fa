"""Nova's unified limits in Keystone."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Optional

from ..errors import AccelError
from .identity import Identity

UNLIMITED = -1
DOMAIN = "domain "
# Before a resource's name, it holds a copy of the projects' limits while they are out of the way. Nova ignores it.
_SAVED = "acme-accel-saved:"
# A resource, and whose limit it is: a project's id, DOMAIN and a domain's id, or None for the default.
Key = tuple[str, Optional[str]]


@dataclass(frozen=True)
class Limit:
    id: str
    value: int


def _is_saved(key: Key) -> bool:
    return key[0].startswith(_SAVED)


class Limits:
    def __init__(self, identity: Identity, endpoint: Mapping[str, Any]) -> None:
        self._identity = identity
        self.endpoint_id: str = endpoint["id"]
        self._place = {key: endpoint[key] for key in ("service_id", "region_id") if endpoint[key]}
        self._descriptions: dict[Key, str] = {}

    def _stored(self) -> Iterator[tuple[Key, Limit]]:
        for each in self._identity.listing("registered_limits", **self._place):
            yield (each["resource_name"], None), Limit(each["id"], each["default_limit"])
        for each in self._identity.listing("limits", **self._place):
            owner = each["project_id"] or DOMAIN + each["domain_id"]
            if each["description"]:
                self._descriptions[each["resource_name"].removeprefix(_SAVED), owner] = each["description"]
            yield (each["resource_name"], owner), Limit(each["id"], each["resource_limit"])

    def read(self) -> dict[Key, int]:
        return {key: limit.value for key, limit in self._stored()}

    def _fields(self, key: Key) -> dict[str, str | None]:
        resource, owner = key
        if owner is None:
            return {**self._place, "resource_name": resource}
        whose = {"domain_id": owner.removeprefix(DOMAIN)} if owner.startswith(DOMAIN) else {"project_id": owner}
        description = self._descriptions.get((resource.removeprefix(_SAVED), owner))
        return {**self._place, "resource_name": resource, **whose, "description": description}

    def _set(self, wanted: Mapping[Key, int | None]) -> None:
        stored = dict(self._stored()) if wanted else {}
        for key, value in wanted.items():
            kind, field = ("limit", "resource_limit") if key[1] else ("registered_limit", "default_limit")
            old = stored.get(key)
            if value == (old.value if old else None):
                continue
            # Keystone accepts a change of a project's limit to zero, and ignores it.
            if old and (value is None or (value == 0 and key[1])):
                self._identity.call("DELETE", f"/{kind}s/{old.id}")
                old = None
            if old:
                self._identity.call("PATCH", f"/{kind}s/{old.id}", {kind: {field: value}})
            elif value is not None:
                self._identity.call("POST", f"/{kind}s", {f"{kind}s": [{**self._fields(key), field: value}]})

    def _put_aside(self, resources: Collection[str]) -> dict[Key, int | None]:
        """Keystone changes no default while a project has a limit of its own. Returns what puts them back."""
        own = {key: value for key, value in self.read().items() if key[1] and key[0] in resources}
        saved: dict[Key, int] = {(_SAVED + resource, None): UNLIMITED for resource, _ in own}
        saved |= {(_SAVED + resource, owner): value for (resource, owner), value in own.items()}
        self._set(saved)
        self._set(dict.fromkeys(own))
        return {**own, **dict.fromkeys(saved)}

    def write(self, changed: Mapping[Key, int | None]) -> None:
        """`changed` is as `changes` gives it."""
        defaults = {key: value for key, value in changed.items() if key[1] is None and value is not None}
        wanted = {**self._put_aside({resource for resource, _ in defaults}), **changed}
        try:
            self._set(defaults)
        finally:
            # The copies go last, and a default only after the limits that refer to it.
            rest = sorted(wanted.keys() - defaults.keys(), key=lambda key: (_is_saved(key), key[1] is None, key))
            self._set({key: wanted[key] for key in rest})
        written = self.read()
        for resource, _ in (key for key, value in wanted.items() if written.get(key) != value):
            raise AccelError(
                f"a limit on {resource} does not read back from Keystone",
                "Check that the login sees every project's limits, which an older Keystone shows only to system scope.",
            )


def changes(stored: Mapping[Key, int], wanted: Mapping[Key, int | None]) -> dict[Key, int | None]:
    """None removes a limit. This also puts back what a run that was killed had put aside."""
    saved = {key: value for key, value in stored.items() if _is_saved(key)}
    aside: dict[Key, int] = {
        (resource.removeprefix(_SAVED), owner): value for (resource, owner), value in saved.items() if owner
    }
    back = {
        key: value for key, value in aside.items() if key not in stored and wanted.get((key[0], None), 0) is not None
    }
    final: dict[Key, int | None] = {**back, **dict.fromkeys(saved), **wanted}
    return {key: value for key, value in final.items() if stored.get(key) != value}


def diff_of(stored: Mapping[Key, int], changed: Mapping[Key, int | None], names: Mapping[str, str]) -> dict[str, Any]:
    def shown(values: Mapping[Key, int | None]) -> dict[str, Any]:
        return {
            f"{resource} for {names.get(project, project)}" if project else f"{resource} by default": value
            for (resource, project), value in values.items()
            if (resource, project) in changed and value is not None
        }

    return {"before": shown(stored), "after": shown(changed)}
