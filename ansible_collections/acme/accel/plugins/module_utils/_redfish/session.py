"""One logged-in conversation with a BMC. sushy holds the session; this covers its gaps."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import sushy
from requests import Response, sessions
from requests.exceptions import RequestException
from sushy import exceptions
from sushy.auth import SessionAuth
from sushy.connector import Connector

from ..errors import AccelError
from . import paging
from .addresses import BmcAddress
from .documents import Document, RefusedError, UnreachableError, array, dig, link, string
from .patience import patiently
from .plain_errors import not_redfish, plain_errors
from .transport import OneOrigin
from .upload_form import UploadForm

_PRECONDITION_STATUSES = (412, 428)


class _Auth(SessionAuth):  # type: ignore[misc]
    """Goes by what the BMC offers. sushy's default tries a wrong password twice, and so locks accounts."""

    def _do_authenticate(self) -> None:
        root = self._root_resource.json
        if link(root, "Links", "Sessions") or link(root, "SessionService"):
            super()._do_authenticate()
        else:
            self._connector.set_http_basic_auth(self._username, self._password)


class _Service(sushy.Sushy):  # type: ignore[misc]
    def __del__(self) -> None:
        """sushy logs out here. One whose login failed would end the next one's session when it is collected."""


class Session:
    """Logs in at first use, and out on leaving."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.address = BmcAddress.parse(options["address"])
        self._timeout = options["timeout"]
        self._plain_errors = partial(plain_errors, self.address.origin, options["username"])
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
                    self._service = _Service(self.address.origin, auth=self._auth, connector=self._connector)
                else:
                    self._auth.refresh_session()
            self._logged_in = True

    @property
    def root(self) -> Document:
        if self._service is None:
            patiently(self._log_in, self._timeout, lambda _: True)
        return dict(self._service.json)

    def get(self, path: str) -> Document:
        response = self._request("GET", path)
        with self._plain_errors("GET", path):
            document = response.json()
        if not isinstance(document, dict):
            raise not_redfish(self.address.origin + path)
        return {**document, "@odata.id": path}

    def find(self, path: str | None, optional: bool = False) -> Document | None:
        """Like `get`, for a link that may be absent or dead. Of an `optional` one, only a 403 is an error."""
        try:
            return self.get(path) if path else None
        except RefusedError as error:
            if error.status == 403 or (error.status != 404 and not optional):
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

    def upload(self, path: str, parameters: Document, file: Path, timeout: int, form: UploadForm) -> Response:
        """A multipart update, streamed. sushy has none, and DMTF's client reads the whole file into memory."""
        from requests_toolbelt import MultipartEncoder

        # The stream cannot be sent twice, so renew a session that has lapsed before it starts.
        self._request("GET", link(self.root, "UpdateService") or str(link(self.root, "Managers")))
        token = [(form.token, self._auth.get_session_key() or "")] if form.token else []
        with file.open("rb") as image, self._plain_errors("POST", path):
            parts = MultipartEncoder(
                [
                    *token,
                    (form.parameters, (None, json.dumps(parameters), "application/json")),
                    (form.file, (file.name, image, "application/octet-stream")),
                ]
            )
            url = path if "://" in path else self.address.origin + path
            options = {"verify": self._verify, "timeout": timeout, "allow_redirects": False}
            headers = {"Content-Type": parts.content_type, **({"Cookie": "=".join(token[0])} if token else {})}
            try:
                response: Response = self._connector._session.post(url, data=parts, headers=headers, **options)
            except RequestException as error:
                raise exceptions.ConnectionError(url=url, error=error) from error
            exceptions.raise_for_response("POST", url, response)
        return response

    def _request(self, method: str, path: str, **options: Any) -> Response:
        def may_repeat(error: UnreachableError) -> bool:
            return method != "POST" or not self._logged_in

        return patiently(lambda: self._request_once(method, path, **options), self._timeout, may_repeat)

    def _request_once(self, method: str, path: str, **options: Any) -> Response:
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
