"""One connection for a whole conversation, with BMCs that may close it at any moment and not say so."""

from __future__ import annotations

import time
from typing import Any

from requests import PreparedRequest, Response, exceptions
from requests.adapters import HTTPAdapter

from .tls import context_for

# Web servers close an idle connection after 5 s at the soonest.
SURELY_OPEN_FOR = 2.0


def _may_be_sent_twice(request: PreparedRequest) -> bool:
    is_login = request.path_url.rstrip("/").lower().endswith("/sessions")
    return request.method in ("GET", "DELETE") or is_login


class KeptAlive(HTTPAdapter):
    """For one origin."""

    def __init__(self) -> None:
        super().__init__()
        self._pool: Any = None
        self._socket: object = None
        self._trusted_until = 0.0

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        """Finding the pool anew is a tenth of a request's cost."""
        self._pool = self._pool or super().get_connection_with_tls_context(*args, **kwargs)
        return self._pool

    def build_connection_pool_key_attributes(self, request: PreparedRequest, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, False, cert)
        if host["scheme"] != "https":
            return host, {}
        context = context_for(verify)
        return host, {"ssl_context": context, "cert_reqs": context.verify_mode}

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The context decides. requests would load the authorities into it again for each connection."""

    def close(self) -> None:
        super().close()
        self._pool, self._socket, self._trusted_until = None, None, 0.0

    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        repeatable = _may_be_sent_twice(request)
        # A write that is lost cannot be sent again, so it takes only a connection that has just been seen to last.
        if not repeatable and time.monotonic() > self._trusted_until:
            self.close()
        try:
            return self._send_once(request, *args, **kwargs)
        except (exceptions.ConnectionError, exceptions.ReadTimeout) as error:
            was_reused = self._socket is not None
            self.close()
            # A login that hangs may have been counted.
            if not (was_reused and repeatable) or (request.body and isinstance(error, exceptions.ReadTimeout)):
                raise
        return self._send_once(request, *args, **kwargs)

    def _send_once(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        response = super().send(request, *args, **kwargs)
        socket = getattr(response.raw.connection, "sock", None)
        self._trusted_until = time.monotonic() + SURELY_OPEN_FOR if socket and socket is self._socket else 0.0
        self._socket = socket
        return response
