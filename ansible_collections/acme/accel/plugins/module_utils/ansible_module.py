"""The only place that knows AnsibleModule: options in, one call, result out."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule, env_fallback, missing_required_lib
from ansible.module_utils.errors import AnsibleFallbackNotFound

from .errors import AccelError, about
from .masking import masked, secrets_in
from .stopping import unwinding_on_signal

Options = dict[str, Any]
Result = dict[str, Any]
Execute = Callable[[Options, bool], Result]

BMC_OPTIONS: Options = {
    "address": {"type": "str", "required": True, "fallback": (env_fallback, ["ACCEL_BMC_ADDRESS"])},
    "username": {"type": "str", "required": True, "fallback": (env_fallback, ["ACCEL_BMC_USERNAME"])},
    "password": {"type": "str", "required": True, "no_log": True, "fallback": (env_fallback, ["ACCEL_BMC_PASSWORD"])},
    "ca_path": {"type": "path", "fallback": (env_fallback, ["ACCEL_BMC_CA_PATH"])},
    "validate_certs": {"type": "bool", "default": True, "fallback": (env_fallback, ["ACCEL_BMC_VALIDATE_CERTS"])},
    "timeout": {"type": "int", "default": 30, "fallback": (env_fallback, ["ACCEL_BMC_TIMEOUT"])},
}
SERVER_BMC_OPTIONS: Options = {**BMC_OPTIONS, "serial": {"type": "str"}}
CHANGE_OPTIONS: Options = {
    "server": {"type": "str", "required": True},
    "held": {"type": "bool", "default": False},
    "interrupt": {"type": "list", "elements": "str", "default": []},
    "boot_timeout": {"type": "int", "default": 900},
    "install_timeout": {"type": "int", "default": 3600},
}
IMAGE_OPTIONS: Options = {
    "image": {"type": "str"},
    "ready": {
        "type": "dict",
        "options": {
            "host": {"type": "str", "required": True},
            "port": {"type": "int", "default": 22},
            "ssh": {"type": "list", "elements": "str"},
        },
    },
}
INSTALL_OPTIONS: Options = {
    **CHANGE_OPTIONS,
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


class _Module(AnsibleModule):  # type: ignore[misc]
    def _load_params(self) -> None:
        # `no_log` on all of `cloud` would blank its names out of results too, and AnsibleModule logs
        # its arguments before it returns. So the secrets alone become a `no_log` option, here.
        super()._load_params()
        self.params["_masked"] = secrets_in(self.params)


def missing_library(error: ModuleNotFoundError) -> str:
    return str(missing_required_lib(_DISTRIBUTIONS.get(str(error.name), error.name)))


def first_set(*names: str) -> str:
    """Like `env_fallback`, for AWX, which sets the variable of a field that is left empty."""
    for name in names:
        if os.environ.get(name):
            return os.environ[name]
    raise AnsibleFallbackNotFound


def timed(execute: Execute) -> Execute:
    """Adds `elapsed` to its result, or to its failure."""

    def execute_and_time(options: Options, check_mode: bool) -> Result:
        begun = time.monotonic()
        try:
            return {**execute(options, check_mode), "elapsed": round(time.monotonic() - begun)}
        except AccelError as error:
            error.details["elapsed"] = round(time.monotonic() - begun)
            raise

    return execute_and_time


def _attempt(execute: Execute, options: Options, check_mode: bool) -> Result:
    try:
        with about(options.get("server") or options.get("hypervisor")):
            return execute(options, check_mode)
    except AccelError as error:
        return {"failed": True, "msg": str(error), **error.details}
    except ModuleNotFoundError as error:
        return {"failed": True, "msg": missing_library(error)}
    except PermissionError as error:
        return {"failed": True, "msg": f"{error}. Run this task with `become: true`."}
    except OSError as error:
        return {"failed": True, "msg": f"{error}. Put that right, and run again."}


def outcome(execute: Execute, options: Options, check_mode: bool, diff: bool) -> Result:
    """A task's result, whether it runs as a module or in the controller's worker."""
    result = _attempt(execute, options, check_mode)
    if not (diff and result.get("changed") and not result.get("failed")):
        result.pop("diff", None)
    return dict(masked(result, secrets_in(options)))


def run(argument_spec: Options, execute: Execute) -> None:
    hidden = {"_masked": {"type": "list", "elements": "str", "no_log": True}}
    module = _Module(argument_spec={**argument_spec, **hidden}, supports_check_mode=True)
    with unwinding_on_signal():
        result = outcome(execute, module.params, module.check_mode, module._diff)
    for warning in result.pop("warnings", []):
        module.warn(warning)
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)
