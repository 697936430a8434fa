"""The limits that every request to a BMC is held to, below sushy."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.exceptions import ChunkedEncodingError
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from ..errors import AccelError
from ..waiting import wait_for
from .keep_alive import KeptAlive

LARGEST_BODY = 16 << 20
# Seconds, for one Retry-After and for all those that one request gets.
LONGEST_REST = 300
_COME_BACK_LATER = (429, 503)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _rest_asked_for(response: Response) -> float | None:
    with suppress(KeyError, InvalidHeader, ValueError, OverflowError):
        return min(Retry().parse_retry_after(response.headers["Retry-After"]), LONGEST_REST)
    return None


class OneOrigin(KeptAlive):
    """sushy would follow a link or a redirect anywhere, with the password or the token."""

    def __init__(self, origin: str, timeout: float) -> None:
        super().__init__()
        self._origin = origin
        self._timeout = timeout
        self._rests_until = 0.0

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        if _origin(request.url or "") != _origin(self._origin):
            raise AccelError(
                f"the BMC at {self._origin} points to {request.url}, and credentials go to no other address",
                "If that is the BMC's true address, use it instead.",
            )
        # A logout must not hold up a run that is told to end.
        is_logout = request.method == "DELETE"
        answers: list[Response] = []

        def is_answered() -> bool:
            rest_left = max(0, self._rests_until - time.monotonic())
            time.sleep(min(rest_left, self._timeout) if is_logout else rest_left)
            answers[:] = [self._exchange(request, *args, **kwargs)]
            rest = _rest_asked_for(answers[0])
            self._rests_until = time.monotonic() + (rest or 0)
            is_put_off = rest is not None and answers[0].status_code in _COME_BACK_LATER
            # An upload's stream is spent.
            return not is_put_off or hasattr(request.body, "read")

        wait_for(is_answered, self._timeout if is_logout else LONGEST_REST)
        return answers[0]

    def _exchange(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        response = super().send(request, *args, **kwargs)
        # Counted from the answer's start: an upload before it has a longer limit of its own.
        deadline = time.monotonic() + self._timeout
        # This closes the connection only if the answer was not read to its end.
        with response:
            response._content = self._read(response, deadline)
        response._content_consumed = True  # type: ignore[attr-defined]
        return response

    def _read(self, response: Response, deadline: float) -> bytes:
        body = bytearray()
        try:
            while chunk := response.raw.read1(1 << 16, decode_content=True):
                body += chunk
                if len(body) > LARGEST_BODY or time.monotonic() > deadline:
                    raise AccelError(
                        f"the answer from {response.url} did not end within {LARGEST_BODY >> 20} MiB"
                        f" and {self._timeout:g} s",
                        "Restart the BMC, or raise its timeout.",
                    )
        except HTTPError as error:
            # Some BMCs break off the body of a 401. The status is all that matters of it.
            if response.status_code != 401:
                raise ChunkedEncodingError(error) from error
        return bytes(body)
