"""A host's own application credential: keep the one that it has or make another, and later delete the rest."""

from __future__ import annotations

import base64
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..errors import AccelError
from .access import Access, RefusedError
from .connection import adapter_for, as_application, has_keystone, keystone_url
from .keystone import Credential, Keystone, expires_soon
from .placement import Placement
from .tree import require_tree

_OURS = "acme-accel/"


def _login_in(installed: str) -> tuple[str, str]:
    """Only the id and the secret: a host's file must not choose where the controller connects."""
    try:
        auth = json.loads(base64.b64decode(installed))["auth"]
        login = auth["application_credential_id"], auth["application_credential_secret"]
    except (ValueError, LookupError, TypeError):
        return "", ""
    return login if all(part and isinstance(part, str) for part in login) else ("", "")


class HostCredentials:
    def __init__(self, settings: Mapping[str, Any], hypervisor: str, server: str) -> None:
        if not has_keystone(settings):
            raise AccelError("this cloud has no Keystone to make a credential", "Give the host the cloud's own entry.")
        adapter = adapter_for(settings)
        self._settings = settings
        self._keystone = Keystone(adapter.session, keystone_url(settings))
        self._placement = Placement(adapter)
        self._tree = tree = require_tree(self._placement, hypervisor)
        self._providers = {**tree.cyborgs, **tree.devices}
        self._server = server
        # Not the name alone, which another region may use too. Nor the UUID alone, which a redeployed node loses.
        self._stem = f"{_OURS}{tree.root}/"
        self._description = f"{tree.hypervisor} at {adapter.get_endpoint()}"

    def _is_own(self, credential: Credential) -> bool:
        same_node = credential.name.startswith(self._stem) or credential.description == self._description
        return credential.name.startswith(_OURS) and same_node

    def _own(self) -> dict[str, Credential]:
        return {each.id: each for each in self._keystone.credentials() if self._is_own(each)}

    def _access(self, addresses: list[str]) -> Access:
        # Its links show the prefix that rules must have. The URL does not, because a proxy may strip its own.
        links = self._placement.search(uuid=self._tree.root)[0]["links"]
        path = next(link["href"] for link in links if link["rel"] == "self")
        providers = frozenset(found.uuid for address, found in self._providers.items() if address in addresses)
        return Access(path.rpartition("/resource_providers/")[0], self._tree.root, providers)

    def _adapter(self, credential_id: str, secret: str) -> Any:
        return adapter_for(as_application(self._settings, id=credential_id, secret=secret))

    def _fault(self, credential: Credential | None, secret: str, access: Access, check_mode: bool) -> str | None:
        if credential is None:
            return "the host has no credential of its own"
        if not credential.name.endswith(f"/{self._server}"):
            return "the host has another name in the inventory"
        if expires_soon(credential.expires_at):
            return "the host's credential is about to expire"
        if credential.rules != access.rules:
            return "the host's providers have changed"
        adapter = self._adapter(credential.id, secret)
        try:
            access.prove_reads(adapter)
            if not check_mode:
                access.prove_writes(adapter)
        except RefusedError:
            return "the host's credential no longer works"
        return None

    def _make(self, access: Access, secret: str) -> str:
        name = f"{self._stem}{uuid.uuid4().hex[:12]}/{self._server}"
        made = self._keystone.create(name, self._description, secret, access.rules)
        adapter = self._adapter(made, secret)
        try:
            access.prove_reads(adapter)
            access.prove_writes(adapter)
            access.prove_limit(adapter)
        except AccelError:
            # If this fails too, the next run that succeeds deletes it.
            with suppress(AccelError):
                self._keystone.delete(made)
            raise
        return made

    def require_unclaimed(self) -> None:
        """Root on a host can give it a neighbour's name, so a compute node stays with the server that had it first."""
        for credential in self._own().values():
            holder = credential.name.split("/", 3)[-1]
            if holder != self._server:
                raise AccelError(
                    f"it says that it is {self._tree.hypervisor}, whose credential was made for {holder}",
                    "If that is right, as after a change of name in the inventory, say so with accel_hypervisor.",
                )

    def ensure(
        self, devices: list[str], enrolled: list[str], installed: str, secret: str, check_mode: bool
    ) -> dict[str, Any]:
        access, own = self._access([*devices, *enrolled]), self._own()
        old_id, old_secret = _login_in(installed)
        old = own.get(old_id)
        fault = self._fault(old, old_secret, access, check_mode)
        current = old_id if not fault else None if check_mode else self._make(access, secret)
        before, after = (
            {"rules": sorted(f"{rule.method} {rule.path}" for rule in rules)}
            for rules in (old.rules if old else [], access.rules)
        )
        missing = [address for address in devices if address not in self._providers]
        warning = (
            f"{self._tree.hypervisor}: Placement has no provider for {', '.join(missing)} yet, so the host's "
            "credential cannot cover it. Run acme.accel.register, and then acme.accel.protect."
        )
        return {
            "changed": bool(fault),
            "id": current,
            "reason": fault,
            "superseded": sorted(own.keys() - {current}),
            "warnings": [warning] if missing else [],
            "diff": {"before": before, "after": after},
        }

    def prune(self, keep: str | None, check_mode: bool) -> dict[str, Any]:
        own = self._own()
        if keep is not None and keep not in own:
            raise AccelError(
                "the credential to keep is not one of this host's", "Nothing was deleted. Run acme.accel.protect again."
            )
        superseded = sorted(own.keys() - {keep})
        for credential_id in [] if check_mode else superseded:
            self._keystone.delete(credential_id)
        diff = {"before": {"credentials": sorted(own)}, "after": {"credentials": [keep] if keep else []}}
        return {"changed": bool(superseded), "id": keep, "superseded": superseded, "diff": diff}


def lifetimes(settings: Mapping[str, Any], credential_id: str | None) -> dict[str, Any]:
    if not has_keystone(settings):
        return {"keystone": False, "exists": False, "expiring": {}}
    keystone = Keystone(adapter_for(settings).session, keystone_url(settings))
    credentials = keystone.credentials()
    own = next((each for each in credentials if each.id == credential_id), None)
    ends = {"host": own.expires_at if own else None, "login": keystone.login_expires_at(credentials)}
    expiring = {which: end for which, end in ends.items() if expires_soon(end)}
    return {"keystone": True, "exists": own is not None, "expiring": expiring}
