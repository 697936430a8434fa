"""What a host may ask of Placement, and the proof that a credential allows that and no more."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..errors import AccelError
from .keystone import Rule
from .placement import MICROVERSION

# Every read that the scrub service makes. It finds providers by name, which a rule cannot see.
_READS = (
    "/resource_providers",
    "/resource_providers/*/inventories",
    "/resource_providers/*/traits",
    "/resource_providers/*/allocations",
    "/allocations/*",
)


class RefusedError(AccelError):
    """The credential is at fault, and not the network or a service that is down."""


def _inventories(provider: str) -> str:
    return f"/resource_providers/{provider}/inventories"


def _status(adapter: Any, method: str, path: str) -> int:
    from keystoneauth1.exceptions import ClientException, NotFound, Unauthorized

    # Placement checks the credential and its policy before the body, so this one proves them and writes nothing.
    body: Any = {} if method == "PUT" else None
    headers = {"OpenStack-API-Version": f"placement {MICROVERSION}"}
    try:
        response = adapter.request(
            path, method, json=body, headers=headers, raise_exc=False, redirect=False, allow_reauth=False
        )
    except (NotFound, Unauthorized) as error:
        raise RefusedError(
            f"Keystone refuses the host's credential: {error}",
            "Check that `methods` in its [auth] includes application_credential.",
        ) from error
    except ClientException as error:
        raise AccelError(f"the host's credential cannot be tried: {error}", "Check the cloud's settings.") from error
    return int(response.status_code)


def _expect(adapter: Any, method: str, path: str, expected: int) -> None:
    status = _status(adapter, method, path)
    cause = f"Placement answers the host's credential with HTTP {status} for {method} {path}"
    if status == 401:
        raise RefusedError(
            f"{cause}, although it takes accel_scrub_cloud, so it cannot check access rules",
            "Set `service_type = placement` in Placement's [keystone_authtoken], and have that type in the catalog.",
        )
    if status == 403:
        raise RefusedError(cause, "Give the user's role the rules of docs/credential.md in Placement's policy.")
    if status != expected:
        raise AccelError(cause, "Check Placement's log.")


@dataclass(frozen=True)
class Access:
    prefix: str
    """What comes before each path, as Placement itself sees a request."""
    root: str
    providers: frozenset[str]

    @property
    def rules(self) -> frozenset[Rule]:
        reads = [Rule("GET", self.prefix + path) for path in _READS]
        return frozenset([*reads, *(Rule("PUT", self.prefix + _inventories(each)) for each in self.providers)])

    def prove_reads(self, adapter: Any) -> None:
        for path in _READS:
            query = "" if "*" in path else f"?uuid={self.root}"
            _expect(adapter, "GET", path.replace("*", self.root) + query, 200)

    def prove_writes(self, adapter: Any) -> None:
        for provider in sorted(self.providers):
            _expect(adapter, "PUT", _inventories(provider), 400)

    def prove_limit(self, adapter: Any) -> None:
        """The compute node's own provider stands for all those that are not the host's to write."""
        status = _status(adapter, "PUT", _inventories(self.root))
        if status != 401:
            raise AccelError(
                f"the credential's access rules are not enforced: a write outside them got HTTP {status}, not 401",
                "Check that Keystone supports access rules, and that Placement has `auth_strategy = keystone`.",
            )
