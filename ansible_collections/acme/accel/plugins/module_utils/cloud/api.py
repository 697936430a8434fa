"""What calls to any OpenStack service have in common."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable
from typing import Any, TypeVar

from ..errors import AccelError

T = TypeVar("T")
MOST_LOOKS = 50
LONGEST_PAUSE = 0.2


class ConflictError(AccelError):
    """Someone else wrote first. Look again: a blind retry would defeat the generation check."""


class ForbiddenError(AccelError):
    """The credential is good, but the service's policy wants another role."""


class UnauthorizedError(AccelError):
    pass


class BadRequestError(AccelError):
    pass


class NotFoundError(AccelError):
    pass


class VersionError(AccelError):
    """The service is older than the API version that was asked for."""


_ERRORS = {400: BadRequestError, 404: NotFoundError, 406: VersionError}


def with_fresh_looks(look_and_act: Callable[[], T]) -> T:
    """`look_and_act` must read all that it decides by, each time."""
    for _ in range(MOST_LOOKS - 1):
        try:
            return look_and_act()
        except ConflictError:
            time.sleep(random.uniform(0, LONGEST_PAUSE))
    return look_and_act()


class Api:
    NAME: str
    VERSION: str
    VERSION_HEADER = "OpenStack-API-Version"
    LOGS_IN_AGAIN = True
    """Whether each HTTP 401 leads to a new login."""

    def __init__(self, adapter: Any, url: str = "") -> None:
        """`adapter` is keystoneauth's: openstacksdk's own calls cannot reserve a whole inventory."""
        self._adapter = adapter
        self._url = url

    @property
    def session(self) -> Any:
        """Another service of the same cloud can use it, and so needs no login of its own."""
        return self._adapter.session

    def _detail(self, answer: Any) -> Any:
        (fault,) = answer.get("errors") or answer.values()
        return fault.get("detail") or fault["message"]

    def call(self, method: str, path: str, body: Any = None, version: str | None = None) -> Any:
        from keystoneauth1.exceptions import ClientException

        headers = {self.VERSION_HEADER: version or self.VERSION, "Accept": "application/json"}
        try:
            response = self._adapter.request(
                self._url + path,
                method,
                json=body,
                headers=headers,
                raise_exc=False,
                redirect=False,
                allow_reauth=self.LOGS_IN_AGAIN,
            )
        except ClientException as error:
            raise AccelError(f"{self.NAME} cannot be asked: {error}", "Check the cloud's settings.") from error
        status = response.status_code
        try:
            answer = response.json() if response.content else {}
            if status < 300:
                return answer
            detail = " ".join(self._detail(answer).split())
        except (ValueError, LookupError, TypeError, AttributeError):
            detail = f"its answer is not {self.NAME}'s"
        cause = f"{self.NAME} answered {method} {path} with HTTP {status}: {detail}"
        # A provider can be deleted between a listing and a read.
        if status == 409 or (status == 404 and path.startswith("/resource_providers/")):
            raise ConflictError(cause, "Run again.")
        if status in (401, 403):
            kind = ForbiddenError if status == 403 else UnauthorizedError
            raise kind(cause, f"Check the credential, its roles and {self.NAME}'s policy.")
        raise _ERRORS.get(status, AccelError)(cause, f"Check the cloud's settings and {self.NAME}'s log.")


class ConductorApi(Api):
    """Cyborg and Ironic, which wrap their faults alike."""

    def _detail(self, answer: Any) -> Any:
        if "error_message" not in answer:
            return super()._detail(answer)
        # A fault from its conductor has a traceback after its first line.
        return json.loads(answer["error_message"])["faultstring"].partition("\n")[0]
