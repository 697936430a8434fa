"""The host's one line to Placement. Its processes share a login, a listing, and a pause after a failure."""

from __future__ import annotations

import functools
import hashlib
import json
import random
import time
from typing import Any

from ..cloud.api import ForbiddenError, UnauthorizedError
from ..cloud.connection import adapter_for
from ..cloud.placement import Placement
from ..errors import AccelError
from ..waiting import jittered
from . import host

# With one allocation read in the same minute, that makes four requests at most.
LISTING_INTERVAL = (20.0, 25.0)
# The first and the longest pause. An outage ends by itself, and a refusal needs a person.
AFTER_OUTAGE, AFTER_REFUSAL = (5, 60), (30, 600)
LOGIN_INTERVAL = 600


class PacedPlacement(Placement):
    LOGS_IN_AGAIN = False

    def __init__(self, adapter: Any, credential: str) -> None:
        super().__init__(adapter)
        self._credential = hashlib.sha256(credential.encode()).hexdigest()

    def _log_in(self) -> None:
        from keystoneauth1.exceptions import ClientException, NotFound, Unauthorized

        auth = self.session.auth
        if auth.get_cache_id() is None:
            return
        with host.shared_note("login", self._credential) as login:
            # Another process may have failed while this one waited for its turn.
            self._require_no_pause()
            auth.set_auth_state(login.get("token"))
            try:
                auth.get_token(self.session)
            except ClientException as error:
                is_refusal = isinstance(error, (NotFound, Unauthorized))
                failure = AccelError(
                    f"Keystone gives the host no token: {error}", "Check it, and run acme.accel.protect."
                )
                self._pause(failure, AFTER_REFUSAL if is_refusal else AFTER_OUTAGE)
                raise failure from error
            if login.get("token") != auth.get_auth_state():
                login.update(token=auth.get_auth_state(), at=time.monotonic())

    def _doubt_the_token(self) -> None:
        """Placement refuses a revoked token and a forbidden path alike, and a login costs Keystone dearly."""
        with host.shared_note("login", self._credential) as login:
            if time.monotonic() - login.get("at", 0) > LOGIN_INTERVAL:
                login.pop("token", None)

    def _pause_note(self) -> Any:
        return host.shared_note("pause", f"{self._credential} {host.last_request()}")

    def _require_no_pause(self) -> None:
        with self._pause_note() as pause:
            if time.monotonic() < pause.get("until", 0):
                raise AccelError(*pause["error"])

    def _pause(self, error: AccelError, limits: tuple[int, int]) -> None:
        with self._pause_note() as pause:
            # Requests that failed side by side count once.
            if time.monotonic() >= pause.get("until", 0):
                length = min(max(2 * pause.get("length", 0), limits[0]), limits[1])
                pause.update(length=length, until=time.monotonic() + jittered(length))
                pause.update(error=[error.cause, error.next_step])

    def call(self, method: str, path: str, body: Any = None, version: str | None = None) -> Any:
        self._require_no_pause()
        self._log_in()
        try:
            answer = super().call(method, path, body, version)
        except (UnauthorizedError, ForbiddenError) as error:
            # A refused write concerns one provider, and its caller remembers it.
            if method == "GET":
                self._doubt_the_token()
                self._pause(error, AFTER_REFUSAL)
            raise
        except AccelError as error:
            if type(error) is AccelError:
                self._pause(error, AFTER_OUTAGE)
            raise
        with self._pause_note() as pause:
            pause.clear()
        return answer


@functools.lru_cache(maxsize=1)
def connect(credential: str) -> Placement:
    settings = json.loads(credential)
    if settings["ca"]:
        settings["verify"] = str(host.runtime_copy("ca.pem", settings["ca"]))
    try:
        return PacedPlacement(adapter_for(settings), credential)
    except ModuleNotFoundError as error:
        raise AccelError(f"Python cannot import {error.name}", "Install python3-keystoneauth1.") from error


def _list(placement: Placement, hypervisor: str, root: str | None) -> tuple[str | None, list[dict[str, Any]]]:
    providers = placement.search(in_tree=root) if root else []
    if not providers:
        root = next((each["uuid"] for each in placement.search(name=hypervisor)), None)
        providers = placement.search(in_tree=root) if root else []
    return root, [
        {key: each[key] for key in ("uuid", "name", "generation", "root_provider_uuid")} for each in providers
    ]


def listing(placement: Placement, hypervisor: str, fresh: bool) -> tuple[float, list[dict[str, Any]]]:
    """When the compute node's providers were asked for, and each one's generation. One request serves all devices."""
    wanted_at = time.monotonic()
    with host.shared_note("listing", f"{hypervisor} {host.last_request()}") as note:
        if not note or (note["at"] < wanted_at if fresh else wanted_at >= note["until"]):
            asked_at = time.monotonic()
            root, providers = _list(placement, hypervisor, note.get("root"))
            note.update(at=asked_at, until=asked_at + random.uniform(*LISTING_INTERVAL), root=root, providers=providers)
        return note["at"], note["providers"]
