"""One logged-in conversation with a BMC. sushy holds the session; this covers its gaps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import sushy
from requests import Response
from requests.exceptions import SSLError
from sushy import exceptions
from sushy.auth import SessionAuth
from sushy.connector import Connector

from ..errors import AccelError
from .addresses import BmcAddress
from .documents import Document, RefusedError, UnreachableError, array, link, links, string
from .transport import OneOrigin

MOST_MEMBERS = 10_000
MOST_PAGES = 500


class Session:
    """Logs in at first use, and out on leaving."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.address = BmcAddress.parse(options["address"])
        self._username = options["username"]
        # Not sushy's default, which tries a wrong password a second time, and so locks accounts.
        self._auth = SessionAuth(options["username"], options["password"])
        self._connector = Connector(
            self.address.origin,
            verify=options["validate_certs"] and (options["ca_path"] or True),
            default_request_timeout=options["timeout"],
            # Any other value, zero included, sends a POST again when its connection drops.
            server_side_retries=1,
        )
        for scheme in ("https://", "http://"):
            self._connector._session.mount(scheme, OneOrigin(self.address.origin, options["timeout"]))
        self._service: Any = None

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        # A BMC that has lost power or restarted has no session left to close.
        with suppress(exceptions.SushyError, AccelError):
            self._auth.close()
        if self._service:
            self._auth.reset_session_attrs()
        self._connector.close()

    @property
    def root(self) -> Document:
        if self._service is None:
            with self._plain_errors("GET", "/redfish/v1/"):
                self._service = sushy.Sushy(self.address.origin, auth=self._auth, connector=self._connector)
        return dict(self._service.json)

    def get(self, path: str) -> Document:
        return self._document(path, self._request("GET", path))

    def find(self, path: str | None) -> Document | None:
        """Like `get`, for a link that may be absent or dead."""
        try:
            return self.get(path) if path else None
        except RefusedError as error:
            if error.status != 404:
                raise
            return None

    def member_paths(self, collection: str | None) -> list[str]:
        members: dict[str, None] = {}
        pages: set[str] = set()
        while collection and collection not in pages:
            pages.add(collection)
            page = self.find(collection)
            members.update(dict.fromkeys(links(page, "Members")))
            if len(members) > MOST_MEMBERS or len(pages) > MOST_PAGES:
                raise AccelError(
                    f"{collection} has over {MOST_MEMBERS} members or {MOST_PAGES} pages", "Restart the BMC."
                )
            collection = string(page, "Members@odata.nextLink") if array(page, "Members") else None
        return list(members)

    def members(self, document: Document | None, *keys: str) -> list[Document]:
        """The resources behind a property that is either a link to a collection or a list of links."""
        paths = links(document, *keys) or self.member_paths(link(document, *keys))
        return [member for member in map(self.find, paths) if member]

    def post(self, path: str, body: Document) -> Response:
        return self._request("POST", path, data=body)

    def patch(self, path: str, body: Document) -> None:
        self._request("PATCH", path, data=body, etag=self._request("GET", path).headers.get("ETag"))

    def _request(self, method: str, path: str, **options: Any) -> Response:
        _ = self.root
        with self._plain_errors(method, path):
            response: Response = getattr(self._connector, method.lower())(path, **options)
        return response

    def _document(self, path: str, response: Response) -> Document:
        with self._plain_errors("GET", path):
            document = response.json()
        if not isinstance(document, dict):
            raise self._not_redfish(path)
        return {**document, "@odata.id": link(document) or path}

    def _not_redfish(self, path: str) -> AccelError:
        return AccelError(
            f"the answer from {self.address.origin}{path} is not a Redfish document",
            "Check that this is the BMC's address, and that Redfish is enabled on it.",
        )

    @contextmanager
    def _plain_errors(self, method: str, path: str) -> Iterator[None]:
        bmc = f"the BMC at {self.address.origin}"
        try:
            yield
        except exceptions.AccessError as error:
            raise AccelError(
                f"{bmc} refused the user {self._username} (HTTP {error.status_code})",
                "Check the password and the account's role. It was not tried again, so as not to lock the account.",
            ) from error
        except exceptions.ConnectionError as error:
            cause = error.__context__
            if isinstance(cause, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(cause):
                raise AccelError(
                    f"the certificate of {bmc} is not trusted: {_innermost(cause)}",
                    "Set ca_path to the authority that signed it.",
                ) from error
            raise UnreachableError(
                f"{bmc} does not answer: {_innermost(error)}", "Check its address, its power and the network."
            ) from error
        except exceptions.HTTPError as error:
            cause_text = f"{bmc} answered {method} {path} with HTTP {error.status_code}: {error.detail or 'no reason'}"
            if error.status_code in (502, 503, 504):
                raise UnreachableError(cause_text, "Wait until it is ready, and run again.") from error
            raise RefusedError(error.status_code, cause_text, "See the BMC's log, and run again.") from error
        except (exceptions.SushyError, ValueError, AttributeError, RecursionError) as error:
            raise self._not_redfish(path) from error


def _innermost(error: BaseException) -> BaseException:
    while error.__context__:
        error = error.__context__
    return error
