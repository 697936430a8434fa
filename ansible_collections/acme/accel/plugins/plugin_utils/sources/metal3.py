"""BareMetalHosts as servers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._redfish.addresses import is_redfish
from ...module_utils._redfish.documents import dig
from ...module_utils.ansible_module import CLUSTER_OPTIONS
from ...module_utils.errors import AccelError
from ...module_utils.gate.cluster import Cluster
from ...module_utils.gate.metal3_host import Host
from .base import Variables, vetted, with_serial


def connect(settings: Mapping[str, Any]) -> Cluster:
    """With the module's own defaults and environment variables."""
    checked = ArgumentSpecValidator(CLUSTER_OPTIONS).validate(dict(settings))
    if checked.error_messages:
        raise AccelError(f"the cluster's settings are not usable: {checked.errors.msg}", "Correct them.")
    return Cluster(checked.validated_parameters)


def _declaration(host: Host) -> Variables:
    cards = host.cards()
    has_redfish = is_redfish(host.spec.get("bmc", {}).get("address", ""))
    declared = {"accel_bmc": host.bmc() if has_redfish else None, "accel_nested": cards}
    return {key: value for key, value in declared.items() if value is not None}


def servers(hosts: Iterable[Host], serials: bool = True) -> Iterator[tuple[str, Variables]]:
    namespaces: dict[str, str] = {}
    for host in hosts:
        name, namespace = host.metadata["name"], host.metadata["namespace"]
        if namespaces.setdefault(name, namespace) != namespace:
            raise AccelError(
                f"both {namespaces[name]} and {namespace} have a host {name}", "Give `namespace`, or `label_selector`."
            )
        facts = {
            "labels": host.labels,
            "state": host.state,
            "gated": host.is_gated,
            "gate": host.result,
            "consumer": host.spec.get("consumerRef", {}).get("name"),
            "addresses": [nic["ip"] for nic in host.status.get("hardware", {}).get("nics", []) if nic.get("ip")],
        }
        serial = dig(host.status, "hardware", "systemVendor", "serialNumber") if serials else None
        declared = with_serial(vetted(partial(_declaration, host)), serial)
        yield name, {"accel_metal3_namespace": namespace, "metal3": facts, **declared}
