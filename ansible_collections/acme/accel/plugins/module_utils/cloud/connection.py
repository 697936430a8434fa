"""From a cloud's settings to a client, on the controller and on a host."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import AccelError
from .placement import Placement

TIMEOUT = 30
_IDENTITY = ("username", "user_id", "application_credential_id", "token")
_WITHOUT_KEYSTONE = ("admin_token", "http_basic", "none")


def _files(stem: str) -> list[str]:
    """openstacksdk looks first in the directory that was current at its import, which a worker has since left."""
    from openstack.config import loader

    directories = [Path.cwd(), *map(Path, loader.CONFIG_SEARCH_PATH[1:])]
    return [str(each / f"{stem}{end}") for each in directories for end in loader.YAML_SUFFIXES + loader.JSON_SUFFIXES]


def resolve(cloud: object, service: str = "placement") -> dict[str, Any]:
    """Turn a name in clouds.yaml, a mapping, or None for the OS_* variables, into self-contained settings."""
    from keystoneauth1.exceptions import ClientException
    from openstack.config import OpenStackConfig
    from openstack.exceptions import SDKException

    try:
        if isinstance(cloud, Mapping):
            # On its own: the operator's admin variables must not leak into a narrow credential.
            region = OpenStackConfig(load_yaml_config=False, load_envvars=False).get_one(**cloud)
        else:
            region = OpenStackConfig(
                config_files=_files("clouds"), secure_files=_files("secure"), vendor_files=_files("clouds-public")
            ).get_one(cloud)
    except (SDKException, ClientException, TypeError) as error:
        raise AccelError(f"the cloud's settings are not usable: {error}", "Check clouds.yaml.") from error
    verify, certificate = region.get_requests_verify_args()
    return {
        "auth_type": region.config["auth_type"],
        "auth": {key: value for key, value in region.get_auth_args().items() if value is not None},
        "verify": verify,
        "cert": certificate,
        "interface": region.get_interface(service),
        "region_name": region.get_region_name(service) or None,
        "endpoint_override": region.get_endpoint(service),
    }


def _session_for(settings: Mapping[str, Any]) -> Any:
    from keystoneauth1 import loading, session

    auth: Any = loading.get_plugin_loader(settings["auth_type"]).load_from_options(**settings["auth"])
    return session.Session(auth, verify=settings["verify"], cert=settings["cert"], timeout=TIMEOUT)


def adapter_for(settings: Mapping[str, Any], service: str = "placement", session: Any = None) -> Any:
    """Needs keystoneauth alone, so that hosts can do without openstacksdk."""
    from keystoneauth1.adapter import Adapter

    endpoint = {key: settings[key] for key in ("interface", "region_name", "endpoint_override")}
    return Adapter(session or _session_for(settings), service_type=service, **endpoint)


def connect(settings: Mapping[str, Any]) -> Placement:
    return Placement(adapter_for(settings))


def has_keystone(settings: Mapping[str, Any]) -> bool:
    return settings["auth_type"] not in _WITHOUT_KEYSTONE


def keystone_url(settings: Mapping[str, Any]) -> str:
    """The address that the operator gave, not the catalog's."""
    return str(settings["auth"]["auth_url"]).rstrip("/").removesuffix("/v3") + "/v3"


def as_application(settings: Mapping[str, Any], **credential: str) -> dict[str, Any]:
    """The same cloud, with none of the identity in `settings`."""
    auth = {f"application_credential_{key}": value for key, value in credential.items()}
    return {**settings, "auth_type": "v3applicationcredential", "auth": {"auth_url": keystone_url(settings), **auth}}


def for_host(settings: Mapping[str, Any], operators: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with no path that only the controller has, unless they are the operator's own identity.

    Under Keystone they have no identity either: the host's own credential is still to be added.
    """
    if any(settings["auth"].get(key) == operators["auth"][key] for key in _IDENTITY if key in operators["auth"]):
        raise AccelError(
            "it is the same identity as accel_cloud, which must never leave the controller",
            "Give the scrub service a user of its own.",
        )
    if settings["cert"]:
        raise AccelError(
            "a client certificate cannot be given to hosts", "Use a password or an application credential."
        )
    if has_keystone(settings):
        settings = as_application(settings)
    verify = settings["verify"]
    return {**settings, "verify": bool(verify), "ca": Path(verify).read_text() if isinstance(verify, str) else None}
