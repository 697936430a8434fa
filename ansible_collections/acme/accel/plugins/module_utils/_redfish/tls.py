"""TLS contexts, each made once: reading a store of authorities costs more than a whole conversation with a BMC."""

from __future__ import annotations

import ssl
from functools import cache
from pathlib import Path

from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.util import create_urllib3_context

from ..errors import AccelError


@cache
def _trusting(authorities: Path, changed_at: int) -> ssl.SSLContext:
    context = create_urllib3_context()
    context.load_verify_locations(**{"capath" if authorities.is_dir() else "cafile": authorities})  # type: ignore[arg-type]
    return context


@cache
def _trusting_anyone() -> ssl.SSLContext:
    return create_urllib3_context(cert_reqs=ssl.CERT_NONE)


def context_for(verify: bool | str) -> ssl.SSLContext:
    """`verify` is as requests has it: whether to, or the authorities' path."""
    if not verify:
        return _trusting_anyone()
    authorities = Path(DEFAULT_CA_BUNDLE_PATH if verify is True else verify).absolute()
    try:
        return _trusting(authorities, authorities.stat().st_mtime_ns)
    except OSError as error:
        raise AccelError(f"no authority can be read from {authorities}: {error}", "Correct ca_path.") from error
