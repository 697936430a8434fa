"""Lets sushy apply the makers' rules that it knows, while every request still goes through `Session`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..errors import AccelError
from .documents import Document, RefusedError

if TYPE_CHECKING:
    from requests import Response

    from .session import Session


class _Connector:
    """As much of sushy's own as its resources use."""

    def __init__(self, session: Session, document: Document) -> None:
        self._session = session
        self._document = document
        self.refusal: RefusedError | None = None

    def get(self, path: str, **_: Any) -> Response:
        from requests import Response

        is_own = path == self._document["@odata.id"]
        response = Response()
        response.status_code = 200
        response._content = json.dumps(
            {"Id": "", "Name": "", **(self._document if is_own else self._session.get(path))}
        ).encode()
        # Not every BMC that takes a PATCH says so. One that does not will refuse it.
        response.headers["Allow"] = "GET, PATCH"
        return response

    def patch(self, path: str, data: Document, **_: Any) -> None:
        self._session.patch(path, dict(data))

    def post(self, path: str, data: Document | None = None) -> None:
        try:
            # An iDRAC and an iLO refuse an action with no body.
            self._session.post(path, data or {})
        except RefusedError as error:
            # sushy reads its own error, to learn which parameter is missing.
            self.refusal = error
            raise error.__cause__ or error from None
        self.refusal = None


@contextmanager
def as_sushy_sees(kind: Any, session: Session, document: Document) -> Iterator[Any]:
    from sushy.exceptions import HTTPError, SushyError

    connector = _Connector(session, document)
    try:
        yield kind(connector, document["@odata.id"])
    except HTTPError:
        pass
    except (SushyError, TypeError, ValueError, AttributeError) as error:
        if not connector.refusal:
            raise AccelError(f"the BMC cannot do this: {error}", "Check its licence and its firmware.") from error
    # Also one that sushy has let pass.
    if connector.refusal:
        raise connector.refusal
