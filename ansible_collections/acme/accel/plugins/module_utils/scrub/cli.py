"""`accel-scrub`, the one program on a host. Each command imports only what it needs: the hook must start quickly."""

from __future__ import annotations

import sys

from ..errors import AccelError

USAGE = "usage: accel-scrub status | serve | hook DOMAIN OPERATION"


def _status() -> None:
    from .report import report

    for device in report(records=0):
        flags = [name for name in ("open", "held") if device[name]]
        tenant = f"tenant {device['tenant']}" if device["tenant"] else None
        details = "; ".join(filter(None, [device["reason"], tenant, device["waiting"]]))
        print(f"{device['address']}  {', '.join([device['state'], *flags]):<18}  {details}")


def _serve() -> None:
    import logging

    from .service import serve

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    serve()


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    try:
        if command == "hook" and len(arguments) >= 2:
            from .hook import handle

            handle(arguments[0], arguments[1], sys.stdin.buffer.read())
        elif command in ("status", "serve") and not arguments:
            _status() if command == "status" else _serve()
        else:
            sys.exit(USAGE)
    except (AccelError, OSError) as error:
        sys.exit(f"acme.accel: {error}")
