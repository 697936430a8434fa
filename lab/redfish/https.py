"""Serves one Redfish service over TLS, on a free loopback port."""

import json
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import trustme

from lab.redfish.service import HangUpError, Reply, Service

CHUNK = 1 << 16


def make_tls(ca_path: Path) -> ssl.SSLContext:
    """Make a throwaway authority, write its certificate, and return a context that it signed."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
    return context


class _Server(ThreadingHTTPServer):
    service: Service

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self.service.is_reachable()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A client that is killed, or distrusts the certificate, is not the simulator's error.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60
    server: _Server

    def setup(self) -> None:
        super().setup()
        with self.server.service.world.lock:
            self.server.service.connections += 1

    def _read_body(self) -> bytes:
        """Only the start of an upload is kept."""
        remaining = int(self.headers.get("Content-Length", 0))
        start = self.rfile.read(min(remaining, CHUNK))
        remaining -= len(start)
        while remaining and (more := self.rfile.read(min(remaining, CHUNK))):
            remaining -= len(more)
        if remaining:
            raise HangUpError
        return start

    def _serve(self) -> None:
        service = self.server.service
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            body = self._read_body()
            if service.faulty("hang"):
                # Until the client gives up.
                self.rfile.read(1)
                raise HangUpError
            if not service.is_reachable():
                raise HangUpError
            reply = service.handle(self.command, self.path, headers, body)
        except HangUpError:
            self.close_connection = True
        else:
            # A client that asked for the close would otherwise send its next request into it.
            if self.close_connection or service.faulty("closes_connections"):
                reply.headers["Connection"] = "close"
            self._send(reply, endless=service.faulty("endless_body"))
            if service.faulty("drops_connections"):
                # As late as can be: the next request is already on its way.
                self.rfile.read(1)
                self.close_connection = True

    def _send(self, reply: Reply, endless: bool) -> None:
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body or b""
        headers = {"OData-Version": "4.0", "Cache-Control": "no-store", **reply.headers}
        if body:
            headers["Content-Type"] = "application/json; charset=utf-8" if isinstance(reply.body, dict) else "text/html"
        if endless or reply.broken:
            headers["Transfer-Encoding"], self.close_connection = "chunked", True
        else:
            headers["Content-Length"] = str(len(body))
        self.send_response(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        while endless:
            self.wfile.write(b"%x\r\n%s\r\n" % (CHUNK, b" " * CHUNK))
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = _serve  # noqa: N815

    def log_message(self, format: str, *args: Any) -> None:
        """The journal is the log."""


@contextmanager
def serve(service: Service, tls: ssl.SSLContext) -> Iterator[str]:
    """Yield the service's URL."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.service = service
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        stopping = threading.Event()

        def accept() -> None:
            # `serve_forever` polls, which thousands of BMCs cannot afford.
            while not stopping.is_set():
                server.handle_request()

        thread = threading.Thread(target=accept, daemon=True)
        thread.start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            stopping.set()
            server.socket.shutdown(socket.SHUT_RDWR)
            thread.join()
