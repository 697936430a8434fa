"""What sushy and requests raise, in words that an operator can act on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from requests.exceptions import ReadTimeout, SSLError
from sushy import exceptions

from ..errors import AccelError
from .documents import HungError, RefusedError, UnreachableError, string


def not_redfish(url: str) -> AccelError:
    return AccelError(
        f"the answer from {url} is not a Redfish document",
        "Check that this is the BMC's address, and that Redfish is enabled on it.",
    )


def _message_ids(error: exceptions.HTTPError) -> list[str]:
    """Without their registry and its version."""
    info = error.extended_info if isinstance(error.extended_info, list) else [error.extended_info]
    ids = [*(string(each, "MessageId") for each in info), str(error.code)]
    return [each.rpartition(".")[2] for each in ids if each]


def _reason(error: exceptions.HTTPError) -> str:
    """An iLO gives an id and no text."""
    first = _message_ids(error)[0]
    has_text = error.detail and "ExtendedInfo" not in str(error.detail)
    return str(error.detail if has_text else "no reason" if first == "GeneralError" else first)


def _forbidden(error: exceptions.HTTPError, bmc: str, username: str, request: str) -> RefusedError:
    ids = _message_ids(error)
    if "PasswordChangeRequired" in ids:
        cause = f"{bmc} lets {username} do nothing until that password is changed"
        return RefusedError(403, cause, "Change it on the BMC, and then in the inventory.", ids)
    cause = f"{bmc} does not let {username} {request}: {_reason(error)}"
    return RefusedError(
        403, cause, "Check the account's role, the BMC's licence, and that no new password is due.", ids
    )


def _unreachable(error: exceptions.ConnectionError, bmc: str, request: str) -> AccelError:
    cause, innermost = error.__context__, _innermost(error)
    if isinstance(cause, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(cause):
        return AccelError(
            f"the certificate of {bmc} is not trusted: {innermost}", "Set ca_path to the authority that signed it."
        )
    if isinstance(cause, ReadTimeout):
        return HungError(f"{bmc} took {request}, and hangs", "Restart it, or raise its timeout.")
    return UnreachableError(
        f"{bmc} does not answer: {innermost}", "Check its address, its power and the network.", silent=True
    )


@contextmanager
def plain_errors(origin: str, username: str, method: str, path: str, logging_in: bool = False) -> Iterator[None]:
    bmc, request = f"the BMC at {origin}", f"{method} {path}"
    try:
        yield
    except exceptions.AccessError as error:
        if error.status_code == 403 and (not logging_in or "PasswordChangeRequired" in _message_ids(error)):
            raise _forbidden(error, bmc, username, request) from error
        raise AccelError(
            f"{bmc} refused the user {username} (HTTP {error.status_code})",
            "Check the password. It was not tried again, so as not to lock the account.",
            denied=True,
        ) from error
    except exceptions.ConnectionError as error:
        raise _unreachable(error, bmc, request) from error
    except exceptions.HTTPError as error:
        cause = (
            f"{bmc} answered {'the login' if logging_in else request} with HTTP {error.status_code}: {_reason(error)}"
        )
        if error.status_code in (429, 502, 503, 504):
            raise UnreachableError(cause, "Wait until it is ready, and run again.") from error
        raise RefusedError(
            error.status_code, cause, "See the BMC's log, and run again.", _message_ids(error)
        ) from error
    except (exceptions.SushyError, ValueError, AttributeError, RecursionError) as error:
        raise not_redfish(origin + path) from error


def _innermost(error: BaseException) -> BaseException:
    while error.__context__:
        error = error.__context__
    return error
