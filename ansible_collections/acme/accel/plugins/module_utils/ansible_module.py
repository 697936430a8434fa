"""The only place that knows AnsibleModule: options in, one call, result out."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule, env_fallback, missing_required_lib

from .errors import AccelError, about
from .values import credentials_in

Options = dict[str, Any]
Result = dict[str, Any]

BMC_OPTIONS: Options = {
    "address": {"type": "str", "required": True, "fallback": (env_fallback, ["ACCEL_BMC_ADDRESS"])},
    "username": {"type": "str", "required": True, "fallback": (env_fallback, ["ACCEL_BMC_USERNAME"])},
    "password": {"type": "str", "required": True, "no_log": True, "fallback": (env_fallback, ["ACCEL_BMC_PASSWORD"])},
    "ca_path": {"type": "path", "fallback": (env_fallback, ["ACCEL_BMC_CA_PATH"])},
    "validate_certs": {"type": "bool", "default": True, "fallback": (env_fallback, ["ACCEL_BMC_VALIDATE_CERTS"])},
    "timeout": {"type": "int", "default": 30, "fallback": (env_fallback, ["ACCEL_BMC_TIMEOUT"])},
}
CHANGE_OPTIONS: Options = {
    "server": {"type": "str", "required": True},
    "held": {"type": "bool", "default": False},
    "interrupt": {"type": "list", "elements": "str", "default": []},
    "boot_timeout": {"type": "int", "default": 900},
    "install_timeout": {"type": "int", "default": 3600},
}
INSTALL_OPTIONS: Options = {
    **CHANGE_OPTIONS,
    "image": {"type": "str"},
    "ready": {
        "type": "dict",
        "options": {"host": {"type": "str", "required": True}, "port": {"type": "int", "default": 22}},
    },
    "erase": {"type": "list", "elements": "str", "default": []},
    "reinstall": {"type": "list", "elements": "str", "default": []},
}
CLOUD_OPTIONS: Options = {"cloud": {"type": "raw"}, "hypervisor": {"type": "str", "required": True}}
GATE_OPTIONS: Options = {
    "server": {"type": "str"},
    "cards": {"type": "list", "elements": "dict", "default": []},
    "results": {"type": "list", "elements": "dict", "default": []},
    "reason": {"type": "str"},
    "rearm": {"type": "list", "elements": "str", "default": []},
    "holder": {"type": "str", "default": "an operator"},
    "lease_per_card": {"type": "int", "default": 5400},
    "retry_after": {"type": "int", "default": 0},
}
CLUSTER_OPTIONS: Options = {
    "kubeconfig": {"type": "path", "fallback": (env_fallback, ["K8S_AUTH_KUBECONFIG"])},
    "context": {"type": "str", "fallback": (env_fallback, ["K8S_AUTH_CONTEXT"])},
    "host": {"type": "str", "fallback": (env_fallback, ["K8S_AUTH_HOST"])},
    "api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["K8S_AUTH_API_KEY"])},
    "ca_cert": {"type": "path", "fallback": (env_fallback, ["K8S_AUTH_SSL_CA_CERT"])},
    "validate_certs": {"type": "bool", "default": True, "fallback": (env_fallback, ["K8S_AUTH_VERIFY_SSL"])},
}
_DISTRIBUTIONS = {
    "openstack": "openstacksdk",
    "requests_toolbelt": "requests-toolbelt",
    "keystoneauth1": "openstacksdk",
}

_SECRET_KEY_ENDINGS = ("password", "secret", "token", "passcode")


def _secrets(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _secrets(inner, str(inner_key))
    elif isinstance(value, list):
        for inner in value:
            yield from _secrets(inner, key)
    elif value and key.endswith(_SECRET_KEY_ENDINGS):
        yield str(value)
    elif isinstance(value, str) and key in ("address", "bmc_address", "image"):
        yield from filter(None, [credentials_in(value)])


class _Module(AnsibleModule):  # type: ignore[misc]
    def _load_params(self) -> None:
        # `no_log` on all of `cloud` would blank its names out of results too, and AnsibleModule logs
        # its arguments before it returns. So the secrets alone become a `no_log` option, here.
        super()._load_params()
        self.params["_masked"] = list(_secrets(self.params))


def missing_library(error: ModuleNotFoundError) -> str:
    return str(missing_required_lib(_DISTRIBUTIONS.get(str(error.name), error.name)))


def run(argument_spec: Options, execute: Callable[[Options, bool], Result]) -> None:
    masked = {"_masked": {"type": "list", "elements": "str", "no_log": True}}
    module = _Module(argument_spec={**argument_spec, **masked}, supports_check_mode=True)
    # Unwind when told to end, so that BMC sessions are closed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        with about(module.params.get("server") or module.params.get("hypervisor")):
            result = execute(module.params, module.check_mode)
    except AccelError as error:
        module.fail_json(msg=str(error), **error.details)
    except ModuleNotFoundError as error:
        module.fail_json(msg=missing_library(error))
    except PermissionError as error:
        module.fail_json(msg=f"{error}. Run this task with `become: true`.")
    except OSError as error:
        module.fail_json(msg=f"{error}. Put that right, and run again.")
    else:
        for warning in result.pop("warnings", []):
            module.warn(warning)
        if not (module._diff and result["changed"]):
            result.pop("diff", None)
        module.exit_json(**result)
