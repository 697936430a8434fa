"""What every Redfish service does: sessions, accounts, ETags and errors."""

import base64
import hashlib
import json
import re
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from lab.redfish.query import shape
from lab.redfish.world import Sequence, World

ROOT = "/redfish/v1"
SESSIONS = f"{ROOT}/SessionService/Sessions"
READS = ("GET", "HEAD")
MAX_SESSIONS = 8
LOCKOUT_THRESHOLD = 3
RETRY_AFTER = 1

Json = dict[str, Any]


@dataclass
class Reply:
    status: int
    body: Json | bytes | None = None
    headers: dict[str, str] = field(default_factory=dict)
    broken: bool = False
    """The body is chunked, and breaks off."""


class RedfishError(Exception):
    def __init__(self, status: int, message_id: str, message: str) -> None:
        info = {"MessageId": f"Base.1.18.{message_id}", "Message": message, "Severity": "Critical"}
        error = {"code": "Base.1.18.GeneralError", "message": "See ExtendedInfo.", "@Message.ExtendedInfo": [info]}
        self.reply = Reply(status, {"error": error})


class HangUpError(Exception):
    """The connection is closed with no answer."""


Handler = Callable[[Json], Reply | None]


def link(path: str) -> Json:
    return {"@odata.id": path}


def resource(path: str, schema: str, **properties: Any) -> dict[str, Json]:
    name = path.rsplit("/", 1)[1]
    identity = {"@odata.id": path, "@odata.type": f"#{schema}.{schema.split('.')[0]}", "Id": name, "Name": name}
    return {path: identity | properties}


def collection(path: str, kind: str, members: Iterable[str]) -> dict[str, Json]:
    links = [link(member) for member in members]
    document = {"@odata.id": path, "@odata.type": f"#{kind}Collection.{kind}Collection", "Name": f"{kind} Collection"}
    return {path: document | {"Members": links, "Members@odata.count": len(links)}}


def choice(body: Json, name: str, allowed: Collection[Any]) -> Any:
    if name not in body:
        raise RedfishError(400, "PropertyMissing", f"The property {name} is required.")
    if body[name] not in allowed:
        raise RedfishError(400, "PropertyValueNotInList", f"The value {body[name]} is not valid for {name}.")
    return body[name]


def only(body: Json, *names: str) -> None:
    for name in body.keys() - set(names):
        raise RedfishError(400, "PropertyUnknown", f"The property {name} is not in the list of valid properties.")


def _etag(document: Json) -> str:
    return f'"{hashlib.sha256(json.dumps(document).encode()).hexdigest()[:12]}"'


class Service:
    """Subclasses give the documents and the writes of one kind of BMC."""

    username = "root"
    wants_etag = True
    root_properties: Mapping[str, Any] = {}

    def __init__(self, world: World, name: str) -> None:
        self.world = world
        self.name = name
        self.password = secrets.token_urlsafe(12)
        self.sessions: dict[str, str] = {}
        self.failed_logins = 0
        self.connections = 0
        self._answered, self._rests_until = 0, 0.0
        self._bmc_up = True
        self._bmc = Sequence(world)
        self._etag_drifts = 0

    def documents(self) -> dict[str, Json]:
        return {}

    def writes(self) -> dict[tuple[str, str], Handler]:
        return {}

    def is_reachable(self) -> bool:
        return self._bmc_up and not self.faulty("no_bmc")

    def stop_bmc(self) -> None:
        self._bmc.cancel()
        self._bmc_up = False
        self.sessions.clear()

    def restart_bmc(self) -> None:
        self.stop_bmc()
        self._bmc.after(self.world.delays.bmc_boot, lambda: setattr(self, "_bmc_up", True))

    def faulty(self, fault: str) -> bool:
        return self.world.has_fault(self.name, fault)

    def handle(self, method: str, path: str, headers: Mapping[str, str], raw_body: bytes) -> Reply:
        with self.world.lock:
            status = None
            try:
                try:
                    reply = self._answer(method, path, headers, raw_body)
                except RedfishError as error:
                    reply = error.reply
                status = reply.status
                if status == 401:
                    reply.headers["WWW-Authenticate"] = 'Basic realm="Redfish"'
                return reply
            finally:
                self.world.record(self.name, method=method, path=path, status=status)

    def _answer(self, method: str, target: str, headers: Mapping[str, str], raw_body: bytes) -> Reply:
        path, _, query = target.partition("?")
        path = path.rstrip("/")
        if self.faulty("html"):
            return Reply(200, b"<html><body>Please wait while the controller starts.</body></html>")
        self._throttle()
        if headers.get("odata-version", "4.0") != "4.0":
            raise RedfishError(412, "HeaderInvalid", "The header OData-Version is not valid.")
        if method == "POST" and path in (SESSIONS, f"{SESSIONS}/Members"):
            return self._log_in(_parse(headers, raw_body))
        if method not in READS or path not in (ROOT, "/redfish"):
            self._authenticate(headers)
        if method == "DELETE" and path in self.sessions:
            del self.sessions[path]
            return Reply(204)

        documents, writes = self._common_documents() | self.documents(), self.writes()
        allowed = [*READS * (path in documents), *(verb for verb, where in writes if where == path)]
        if not allowed:
            raise RedfishError(404, "ResourceMissingAtURI", f"The resource at the URI {path} was not found.")
        if method not in allowed:
            reply = RedfishError(405, "OperationNotAllowed", "The HTTP method is not allowed on this resource.").reply
        elif method in READS:
            reply = self._read(documents, path, query)
        else:
            if method == "PATCH":
                self._check_precondition(headers.get("if-match"), _etag(documents[path]))
            reply = writes[method, path](_parse(headers, raw_body)) or Reply(204)
        reply.headers["Allow"] = ", ".join(allowed)
        return reply

    def _throttle(self) -> None:
        self._answered += 1
        if self.faulty("throttles") and (self._answered % 5 == 0 or time.monotonic() < self._rests_until):
            self._rests_until = time.monotonic() + RETRY_AFTER
            error = RedfishError(429, "ServiceTemporarilyUnavailable", "The service is temporarily unavailable.")
            error.reply.headers["Retry-After"] = str(RETRY_AFTER)
            raise error

    def _read(self, documents: dict[str, Json], path: str, query: str) -> Reply:
        document = documents[path]
        for name in re.findall(r"(?:^|&)(\$\w+)", unquote(query)):
            if name not in ("$skip", "$expand") or (name == "$expand" and self.faulty("broken_expand")):
                raise RedfishError(501, "QueryParameterUnsupported", f"The query parameter {name} is not supported.")
        if self.faulty("nulls"):
            documents = {
                key: {**each, "@Redfish.Settings": None, "ChassisType": None} for key, each in documents.items()
            }
        body = shape(document, query, documents, self.faulty) if "Members" in document else documents[path]
        return Reply(200, body, {"ETag": _etag(document)})

    def _check_precondition(self, given: str | None, current: str) -> None:
        if given is None:
            if self.wants_etag:
                raise RedfishError(428, "PreconditionRequired", "A precondition header is required.")
            return
        self._etag_drifts += self.faulty("drifting_etag")
        accepted = [current.strip('"')] if self.faulty("quoted_etag") else [current, "*"]
        if given not in accepted or (self.faulty("drifting_etag") and self._etag_drifts % 3):
            raise RedfishError(412, "PreconditionFailed", "The ETag supplied did not match.")

    def _check_password(self, username: object, password: object) -> None:
        if self.failed_logins >= LOCKOUT_THRESHOLD or (username, password) != (self.username, self.password):
            self.failed_logins += 1
            raise RedfishError(401, "ResourceAtUriUnauthorized", "Invalid username or password.")
        self.failed_logins = 0

    def _log_in(self, body: Json) -> Reply:
        self._check_password(body.get("UserName"), body.get("Password"))
        if len(self.sessions) >= MAX_SESSIONS or self.faulty("sessions_full"):
            raise RedfishError(503, "SessionLimitExceeded", "RAC0218: The maximum number of user sessions is reached.")
        path, token = f"{SESSIONS}/{secrets.token_hex(4)}", secrets.token_hex(16)
        self.sessions[path] = token
        return Reply(201, self._common_documents()[path], {"Location": path, "X-Auth-Token": token})

    def _authenticate(self, headers: Mapping[str, str]) -> None:
        if self.faulty("forget_sessions"):
            self.world.set_fault(self.name, "forget_sessions", False)
            self.sessions.clear()
            error = RedfishError(401, "NoValidSession", "There is no valid session established.")
            error.reply.broken = True
            raise error
        if headers.get("x-auth-token") in self.sessions.values():
            return
        scheme, _, encoded = headers.get("authorization", "").partition(" ")
        if scheme != "Basic":
            raise RedfishError(401, "NoValidSession", "There is no valid session established.")
        username, _, password = base64.b64decode(encoded).decode().partition(":")
        self._check_password(username, password)

    def _common_documents(self) -> dict[str, Json]:
        documents: dict[str, Json] = {"/redfish": {"v1": f"{ROOT}/"}}
        documents |= resource(
            ROOT,
            "ServiceRoot.v1_15_0",
            Id="RootService",
            Name="Root Service",
            RedfishVersion="1.17.0",
            Links={"Sessions": link(SESSIONS)},
            **{name: link(f"{ROOT}/{name}") for name in ("Systems", "Chassis", "Managers", "SessionService")},
        )
        documents[ROOT] |= self.root_properties
        documents |= resource(f"{ROOT}/SessionService", "SessionService.v1_1_8", Sessions=link(SESSIONS))
        documents |= collection(SESSIONS, "Session", self.sessions)
        for path in self.sessions:
            documents |= resource(path, "Session.v1_6_0", UserName=self.username)
        return documents


def _parse(headers: Mapping[str, str], raw_body: bytes) -> Json:
    kind, _, boundary = headers.get("content-type", "").partition("; boundary=")
    if kind == "multipart/form-data":
        parts = [part.partition("\r\n\r\n") for part in raw_body.decode("latin-1").split(f"--{boundary}")]
        return {name: content for head, _, content in parts for name in re.findall(r' name="(\w+)"', head)}
    try:
        body = json.loads(raw_body)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise RedfishError(400, "MalformedJSON", "The request body is not a JSON object.")
    return body
