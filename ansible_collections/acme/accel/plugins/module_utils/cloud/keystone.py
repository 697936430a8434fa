"""One user's application credentials in Keystone."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import AccelError

_ATTEMPTS = 3
_NOTICE = 30 * 24 * 3600
_NEEDS = "Give accel_scrub_cloud a password or an unrestricted application credential, scoped to a project."


class Rule(NamedTuple):
    method: str
    path: str
    service: str = "placement"


@dataclass(frozen=True)
class Credential:
    id: str
    name: str
    description: str
    rules: frozenset[Rule]
    expires_at: str | None


def _credential(found: dict[str, Any]) -> Credential:
    rules = frozenset(Rule(rule["method"], rule["path"], rule["service"]) for rule in found.get("access_rules") or [])
    return Credential(found["id"], found["name"], found.get("description") or "", rules, found.get("expires_at"))


def expires_soon(expires_at: str | None) -> bool:
    # Keystone's times are in UTC, and sort as text.
    return expires_at is not None and expires_at < time.strftime("%Y-%m-%dT%H", time.gmtime(time.time() + _NOTICE))


def _is_restricted(access: Any) -> bool:
    try:
        return bool(access.application_credential["restricted"])
    except KeyError:
        return False


class Keystone:
    def __init__(self, session: Any, url: str) -> None:
        """Log in, and refuse an identity that cannot make credentials, so that check mode says so too."""
        from keystoneauth1.exceptions import ClientException

        try:
            access = session.auth.get_access(session)
        except ClientException as error:
            raise AccelError(f"logging in to Keystone failed: {error}", "Check accel_scrub_cloud.") from error
        if _is_restricted(access):
            raise AccelError("a restricted application credential cannot make one for each host", _NEEDS)
        if not access.project_id:
            raise AccelError("an application credential needs a project, and this login has none", _NEEDS)
        self._session = session
        self._login = access
        self._url = f"{url}/users/{access.user_id}/application_credentials"

    def _call(self, method: str, path: str = "", body: Any = None, tolerated: int | None = None) -> Any:
        from keystoneauth1.exceptions import ClientException

        try:
            # Not logged: the body may hold a secret.
            response = self._session.request(self._url + path, method, json=body, redirect=False, log=False)
            return response.json() if response.content else None
        except (ClientException, ValueError) as error:
            if tolerated and getattr(error, "http_status", None) == tolerated:
                return None
            raise AccelError(
                f"Keystone failed a {method} of application credentials: {error}",
                "Check that its policy and its user_limit let accel_scrub_cloud's user manage them.",
            ) from error

    def credentials(self) -> list[Credential]:
        return [_credential(found) for found in self._call("GET")["application_credentials"]]

    def login_expires_at(self, credentials: list[Credential]) -> str | None:
        """When the password or the application credential that logged in will stop working."""
        token = self._login._data["token"]
        used = token.get("application_credential", {}).get("id")
        own = (each.expires_at for each in credentials if each.id == used)
        return next(own, None) if used else token["user"].get("password_expires_at")

    def create(self, name: str, description: str, secret: str, rules: Iterable[Rule]) -> str:
        access_rules = [rule._asdict() for rule in sorted(rules)]
        fields = {"name": name, "description": description, "secret": secret, "access_rules": access_rules}
        # Keystone stores a user's equal rules once, so hosts that bring the same new rule at once can conflict.
        for _ in range(_ATTEMPTS):
            answer = self._call("POST", body={"application_credential": fields}, tolerated=409)
            if answer:
                return str(answer["application_credential"]["id"])
        raise AccelError(f"Keystone answered {_ATTEMPTS} requests for a credential with a conflict", "Run again.")

    def delete(self, credential_id: str) -> None:
        self._call("DELETE", f"/{credential_id}", tolerated=404)
