"""Where a BMC or an image is."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from ..errors import AccelError
from ..values import credentials_in, text

# Plain HTTP or HTTPS, and the forms that a Metal3 BareMetalHost uses.
_SCHEME = re.compile(r"(https?)|(?:redfish|(?:redfish|idrac|ilo5)-(?:redfish|virtualmedia|uefihttp))(?:\+(https?))?")
_PATH = re.compile(r"(?:/redfish(?:/v1(?:/Systems(/[^/]+)?)?)?)?")


def _split(url: str, name: str) -> SplitResult:
    if credentials_in(url):
        raise AccelError(f"{name} holds credentials, which would be logged", "Take them out of it.")
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and not re.search(r"\s", url):
            return parts
    except ValueError:
        pass
    raise AccelError(f"{name} has no valid host and port", "Correct it.")


@dataclass(frozen=True)
class BmcAddress:
    origin: str
    system: str | None

    @classmethod
    def parse(cls, value: object) -> BmcAddress:
        address = text(value, "address")
        if "://" not in address:
            address = f"https://[{address}]" if _is_ipv6(address) else f"https://{address}"
        parts = _split(address, "address")
        scheme, path = _SCHEME.fullmatch(parts.scheme), _PATH.fullmatch(parts.path.rstrip("/"))
        if not scheme:
            raise AccelError(f"{parts.scheme}:// is not Redfish", "Give the BMC's https:// address.")
        if not path:
            raise AccelError(f"{parts.path} is not a system", "Leave the path out, or use /redfish/v1/Systems/ID.")
        origin = f"{scheme[1] or scheme[2] or 'https'}://{parts.netloc.lower()}"
        return cls(origin, path[0] if path[1] else None)


def is_redfish(url: str) -> bool:
    return bool(_SCHEME.fullmatch(url.strip().partition("://")[0].lower()))


def _is_ipv6(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).version == 6
    except ValueError:
        return False


def image_url(value: object, schemes: tuple[str, ...] = ("http", "https", "nfs", "cifs", "smb")) -> str | None:
    if value is None:
        return None
    url = text(value, "image")
    if url.partition("://")[0].lower() not in schemes:
        raise AccelError(
            "image is not a URL that the BMC can fetch", f"Start it with {' or '.join(schemes)}, then ://."
        )
    _split(url, "image")
    return url
