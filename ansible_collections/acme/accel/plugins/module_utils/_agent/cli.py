"""`accel-scrub`, the one program on a host. The hook imports only what it needs, so that it starts quickly."""

from __future__ import annotations

import sys

from ..errors import AccelError


def main() -> None:
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["hook"] and len(arguments) >= 3:
            from .hook import handle

            handle(arguments[1], arguments[2], sys.stdin.buffer.read())
        else:
            from .console import run

            run(arguments)
    except PermissionError as error:
        sys.exit(f"acme.accel: {error}. Run this as root.")
    except (AccelError, OSError) as error:
        sys.exit(f"acme.accel: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
