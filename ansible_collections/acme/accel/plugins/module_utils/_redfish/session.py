"""One logged-in conversation with a BMC. sushy holds the session; this covers its gaps."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sushy
from requests import Response, sessions
from requests.exceptions import ReadTimeout, RequestException, SSLError
from sushy import exceptions
from sushy.auth import SessionAuth
from sushy.connector import Connector

from ..errors import AccelError
from . import paging
from .addresses import BmcAddress
from .documents import Document, HungError, RefusedError, UnreachableError, array, dig, link, string
from .transport import OneOrigin

_PRECONDITION_STATUSES = (412, 428)


class _Auth(SessionAuth):  # type: ignore[misc]
    """Goes by what the BMC offers. sushy's default tries a wrong password twice, and so locks accounts."""

    def _do_authenticate(self) -> None:
        root = self._root_resource.json
        if link(root, "Links", "Sessions") or link(root, "SessionService"):
            super()._do_authenticate()
        else:
            self._connector.set_http_basic_auth(self._username, self._password)


class Session:
    """Logs in at first use, and out on leaving."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.address = BmcAddress.parse(options["address"])
        self._username = options["username"]
        verify = options["validate_certs"] and (options["ca_path"] or True)
        # Once, because reading the environment for each request is a third of its cost.
        outside = sessions.Session().merge_environment_settings(self.address.origin, {}, None, verify, None)
        self._verify = outside["verify"]
        self._auth = _Auth(options["username"], options["password"])
        self._connector = Connector(
            self.address.origin,
            verify=self._verify,
            default_request_timeout=options["timeout"],
            # Any other value, zero included, sends a POST again when its connection drops.
            server_side_retries=1,
        )
        for scheme in ("https://", "http://"):
            self._connector._session.mount(scheme, OneOrigin(self.address.origin, options["timeout"]))
        self._connector._session.trust_env, self._connector._session.proxies = False, outside["proxies"]
        # sushy's default is to close each connection.
        self._connector._session.headers["Connection"] = "keep-alive"
        self._service: Any = None
        self._logged_in = False
        self._expands = True

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        session = self._auth.get_session_resource_id()
        if session:
            # A BMC that has lost power or restarted has no session left to close.
            with suppress(exceptions.SushyError, AccelError):
                self._connector.delete(session, allow_reauth=False)
            self._auth.reset_session_attrs()
        self._connector.close()

    def _log_in(self) -> None:
        if not self._logged_in:
            with self._plain_errors("GET", "/redfish/v1/", logging_in=True):
                if self._service is None:
                    self._service = sushy.Sushy(self.address.origin, auth=self._auth, connector=self._connector)
                else:
                    self._auth.refresh_session()
            self._logged_in = True

    @property
    def root(self) -> Document:
        self._log_in()
        return dict(self._service.json)

    def get(self, path: str) -> Document:
        response = self._request("GET", path)
        with self._plain_errors("GET", path):
            document = response.json()
        if not isinstance(document, dict):
            raise self._not_redfish(path)
        return {**document, "@odata.id": path}

    def find(self, path: str | None, optional: bool = False) -> Document | None:
        """Like `get`, for a link that may be absent or dead. Of an `optional` one, any refusal means dead."""
        try:
            return self.get(path) if path else None
        except RefusedError as error:
            if error.status != 404 and not optional:
                raise
            return None

    def members(self, document: Document | None, *keys: str, optional: bool = False) -> list[Document]:
        """The resources behind a property that is either a link to a collection or a list of links."""
        listed = {path: entry for entry in array(document, *keys) if (path := link(entry))}
        listed = listed or paging.walk(link(document, *keys), lambda page: self._page(page, optional))
        found = (entry if "Id" in entry else self.find(path, optional) for path, entry in listed.items())
        return [member for member in found if member]

    def _page(self, path: str, optional: bool) -> Document | None:
        offer = dig(self.root, "ProtocolFeaturesSupported", "ExpandQuery")
        if self._expands and dig(offer, "NoLinks") is True and "?" not in path:
            with suppress(RefusedError):
                return self.get(f"{path}?$expand=." + ("($levels=1)" if dig(offer, "Levels") is True else ""))
            page = self.find(path, optional)
            # Offered is not the same as working.
            self._expands = page is None
            return page
        return self.find(path, optional)

    def post(self, path: str, body: Document) -> Response:
        return self._request("POST", path, data=body)

    def patch(self, path: str, body: Document) -> None:
        """Some BMCs want their ETag without its quotes, and some change it for no reason."""
        for spelling in ("as given", "bare", "as given", "any"):
            response = self._request("GET", path)
            with self._plain_errors("GET", path):
                etag = response.headers.get("ETag") or string(response.json(), "@odata.etag")
            spelt = {"as given": etag, "bare": etag and etag.removeprefix("W/").strip('"'), "any": "*"}[spelling]
            try:
                self._request("PATCH", path, data=body, headers={"If-Match": spelt} if spelt else {})
            except RefusedError as error:
                if error.status not in _PRECONDITION_STATUSES or spelling == "any":
                    raise
            else:
                return

    def upload(self, path: str, parameters: Document, file: Path, timeout: int) -> Response:
        """A multipart update, streamed. sushy has none, and DMTF's client reads the whole file into memory."""
        from requests_toolbelt import MultipartEncoder

        # The stream cannot be sent twice, so renew a session that has lapsed before it starts.
        self._request("GET", str(link(self.root, "UpdateService")))
        with file.open("rb") as image, self._plain_errors("POST", path):
            parts = MultipartEncoder(
                [
                    ("UpdateParameters", (None, json.dumps(parameters), "application/json")),
                    ("UpdateFile", (file.name, image, "application/octet-stream")),
                ]
            )
            url = path if "://" in path else self.address.origin + path
            options = {"verify": self._verify, "timeout": timeout, "allow_redirects": False}
            try:
                response: Response = self._connector._session.post(
                    url, data=parts, headers={"Content-Type": parts.content_type}, **options
                )
            except RequestException as error:
                raise exceptions.ConnectionError(url=url, error=error) from error
            exceptions.raise_for_response("POST", url, response)
        return response

    def _request(self, method: str, path: str, **options: Any) -> Response:
        # Not sushy's own second login, which also follows a 403, and leaves the first session open.
        for may_log_in_again in (True, False):
            self._log_in()
            with self._plain_errors(method, path):
                try:
                    response: Response = getattr(self._connector, method.lower())(path, allow_reauth=False, **options)
                    break
                except exceptions.AccessError as error:
                    if not (error.status_code == 401 and may_log_in_again and self._auth.can_refresh_session()):
                        raise
                    self._logged_in = False
        return response

    def _not_redfish(self, path: str) -> AccelError:
        return AccelError(
            f"the answer from {self.address.origin}{path} is not a Redfish document",
            "Check that this is the BMC's address, and that Redfish is enabled on it.",
        )

    @contextmanager
    def _plain_errors(self, method: str, path: str, logging_in: bool = False) -> Iterator[None]:
        bmc = f"the BMC at {self.address.origin}"
        try:
            yield
        except exceptions.AccessError as error:
            if error.status_code == 403 and not logging_in:
                cause_text = f"{bmc} does not let {self._username} {method} {path}: {error.detail or 'no reason'}"
                raise RefusedError(403, cause_text, "Check the account's role, and the BMC's licence.") from error
            raise AccelError(
                f"{bmc} refused the user {self._username} (HTTP {error.status_code})",
                "Check the password. It was not tried again, so as not to lock the account.",
                denied=True,
            ) from error
        except exceptions.ConnectionError as error:
            cause = error.__context__
            if isinstance(cause, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(cause):
                raise AccelError(
                    f"the certificate of {bmc} is not trusted: {_innermost(cause)}",
                    "Set ca_path to the authority that signed it.",
                ) from error
            if isinstance(cause, ReadTimeout):
                raise HungError(
                    f"{bmc} took {method} {path}, and hangs", "Restart it, or raise its timeout."
                ) from error
            raise UnreachableError(
                f"{bmc} does not answer: {_innermost(error)}",
                "Check its address, its power and the network.",
                silent=True,
            ) from error
        except exceptions.HTTPError as error:
            request = "the login" if logging_in else f"{method} {path}"
            cause_text = f"{bmc} answered {request} with HTTP {error.status_code}: {error.detail or 'no reason'}"
            if error.status_code in (429, 502, 503, 504):
                raise UnreachableError(cause_text, "Wait until it is ready, and run again.") from error
            raise RefusedError(error.status_code, cause_text, "See the BMC's log, and run again.") from error
        except (exceptions.SushyError, ValueError, AttributeError, RecursionError) as error:
            raise self._not_redfish(path) from error


def _innermost(error: BaseException) -> BaseException:
    while error.__context__:
        error = error.__context__
    return error
