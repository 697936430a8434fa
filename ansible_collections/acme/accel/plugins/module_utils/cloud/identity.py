"""What an admin looks up in Keystone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

from ..errors import AccelError
from .api import Api


class Identity(Api):
    NAME, VERSION = "Keystone", "identity 3"

    def listing(self, kind: str, **query: str) -> Iterator[dict[str, Any]]:
        page: str | None = urlencode(query)
        while page is not None:
            answer = self.call("GET", f"/{kind}?{page}")
            following = answer.get("links", {}).get("next")
            if answer.get("truncated") and not following:
                raise AccelError(f"Keystone cuts its list of {kind} short", "Raise its list_limit.")
            yield from answer[kind]
            # Only its query: a link must not choose where the token goes.
            page = urlsplit(following).query if following and answer[kind] else None

    def projects(self) -> dict[str, str]:
        """Names, by id."""
        return {each["id"]: each["name"] for each in self.listing("projects")}

    def members(self) -> set[tuple[str, str]]:
        """Each project's id, with that of each user who has a role in it."""
        found = self.listing("role_assignments", effective="true")
        return {(each["scope"]["project"]["id"], each["user"]["id"]) for each in found if "project" in each["scope"]}

    def is_admin(self, user: str, project: str) -> bool:
        """Each is a name or an id."""
        roles = [each["id"] for each in self.listing("roles", name="admin")]
        query = {"effective": "true", "include_names": "true"}
        return any(
            user in (each["user"]["id"], each["user"]["name"]) and project in (scope["id"], scope["name"])
            for role in roles
            for each in self.listing("role_assignments", **query, **{"role.id": role})
            for scope in filter(None, [each["scope"].get("project")])
        )

    def compute_endpoint(self, region: str | None) -> dict[str, Any]:
        """Nova reads only the limits that have its endpoint's service and region."""
        endpoints = [
            each
            for service in self.listing("services", type="compute")
            for each in self.listing("endpoints", service_id=service["id"])
            if each["enabled"] and region in (None, each["region_id"])
        ]
        places = {(each["service_id"], each["region_id"]) for each in endpoints}
        if len(places) != 1:
            raise AccelError(
                f"Keystone has {len(places)} compute services{f' in {region}' if region else ''}, and not one",
                "Give the cloud's entry the right region_name.",
            )
        return min(endpoints, key=lambda each: (each["interface"] != "public", each["id"]))
