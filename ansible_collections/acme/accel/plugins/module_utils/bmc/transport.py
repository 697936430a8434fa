"""The limits that every request to a BMC is held to, below sushy."""

from __future__ import annotations

import time
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.exceptions import ChunkedEncodingError
from urllib3.exceptions import HTTPError

from ..errors import AccelError

LARGEST_BODY = 16 << 20


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


class OneOrigin(HTTPAdapter):
    """sushy would follow a link or a redirect anywhere, with the password or the token."""

    def __init__(self, origin: str, timeout: float) -> None:
        super().__init__()
        self._origin = origin
        self._timeout = timeout

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        if _origin(request.url or "") != _origin(self._origin):
            raise AccelError(
                f"the BMC at {self._origin} points to {request.url}, and credentials go to no other address",
                "If that is the BMC's true address, use it instead.",
            )
        response = super().send(request, *args, **kwargs)
        # Counted from the answer's start: an upload before it has a longer limit of its own.
        deadline = time.monotonic() + self._timeout
        # sushy asks the BMC to close each connection, and a BMC may do so without saying it. So reuse none.
        with closing(self), response:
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
