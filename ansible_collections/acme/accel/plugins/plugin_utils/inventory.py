"""Checks a server's variables before anything is touched. No message repeats a password."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS

from ..module_utils import consent, tenancy
from ..module_utils._agent.operations import STATES
from ..module_utils._agent.settings import hold_reason, scrub_settings
from ..module_utils._core.owners import CYBORG
from ..module_utils._core.server_names import ServerNames
from ..module_utils._host.pci.matching import Match
from ..module_utils._redfish.addresses import BmcAddress, image_url
from ..module_utils._redfish.card_order import waves
from ..module_utils._redfish.families.base import MODES
from ..module_utils.ansible_module import BMC_OPTIONS, CLUSTER_OPTIONS, SERVER_BMC_OPTIONS
from ..module_utils.cloud.placement import name_in_trait
from ..module_utils.declarations import is_left_to_vendor, placement_names, resource_class, sharing
from ..module_utils.errors import AccelError, about
from ..module_utils.values import absolute_path, mapping, one_of, optional_text, text, whole_number, words
from .batches import batches
from .checks.places import clashes, place
from .checks.spelling import misspellings

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_RESERVED_TARGETS = ("os", "drives")
_LOGIN_KEYS = [key for key in BMC_OPTIONS if key != "address"]
_CARD_KEYS = ("name", "bmc", "image", "version", "mode", "serial", "ready", "after")
_DEVICE_KEYS = (
    "name",
    "match",
    "count",
    "owner",
    "scrub",
    "resource_class",
    "firmware",
    "firmware_version",
    "grace",
    "virtual_functions",
)


def _boolean(value: object, name: str) -> None:
    if str(value).lower() not in BOOLEANS:
        raise AccelError(f"{name} is neither true nor false", "Correct it.")


def _server_bmc(value: object) -> None:
    bmc = mapping(value, SERVER_BMC_OPTIONS)
    serial = bmc.pop("serial", None)
    # Some makers' are all digits. One that YAML has misread only fails to match what the BMC reports.
    if type(serial) is not int:
        optional_text(serial, "serial")
    _bmc(bmc)


def _bmc(value: object) -> None:
    bmc = mapping(value, BMC_OPTIONS, required=["address"])
    BmcAddress.parse(bmc.pop("address"))
    _bmc_defaults(bmc)


def _bmc_defaults(value: object) -> None:
    bmc = mapping(value, _LOGIN_KEYS)
    for key in bmc.keys() & {"username", "password", "ca_path"}:
        text(bmc[key], key)
    _boolean(bmc.get("validate_certs", True), "validate_certs")
    whole_number(bmc.get("timeout", 1), "timeout")


def _ready(value: object) -> None:
    ready = mapping(value, ("host", "port"), required=["host"])
    text(ready["host"], "host")
    if whole_number(ready.get("port", 22), "port") > 65535:
        raise AccelError("port is above 65535", "Correct it.")


def _card(value: object) -> None:
    card = mapping(value, _CARD_KEYS, required=["name"])
    if card["name"] in _RESERVED_TARGETS:
        raise AccelError("consent uses this name for the server's own disks", "Rename the card.")
    if card.get("bmc") is not None:
        with about("bmc"):
            _bmc(card["bmc"])
    if card.get("mode") is not None:
        one_of(card["mode"], "mode", MODES)
    image_url(card.get("image"))
    optional_text(card.get("version"), "version")
    optional_text(card.get("serial"), "serial")
    if card.get("ready") is not None:
        with about("ready"):
            _ready(card["ready"])


def _device(value: object) -> None:
    device = mapping(value, _DEVICE_KEYS, required=["name", "match"])
    with about("match"):
        if device["match"] == {}:
            raise AccelError("it is empty, and would take every accelerator and drive", "Say which to take.")
        Match(device["match"])
    owner = scrub_settings(device)["owner"]
    with about("virtual_functions"):
        shared = sharing(device.get("virtual_functions"))
    if shared and owner == CYBORG:
        raise AccelError("acme.accel gives Cyborg whole devices only", "Leave shared ones to Nova.")
    if shared and not is_left_to_vendor(device):
        raise AccelError(
            "acme.accel cannot scrub a virtual function or a vGPU",
            "To offer them all the same, declare `scrub: vendor`.",
        )
    if is_left_to_vendor(device) and not shared:
        raise AccelError(
            "`scrub: vendor` is only for shared devices", "Declare `virtual_functions`, or a scrub method."
        )
    if device.get("count") is not None:
        whole_number(device["count"], "count")
    if device.get("resource_class") is not None:
        resource_class(device["resource_class"])


def _list_by(
    key: str, identify: Callable[[Any], str], twice: tuple[str, str] = ("it is declared twice", "Declare it once.")
) -> Callable[[object], None]:
    """`identify` checks an entry, and returns what no other may share."""

    def check_all(value: object) -> None:
        if not isinstance(value, list):
            raise AccelError("this is not a list", f"Start each entry with '- {key}:'.")
        seen: set[str] = set()
        for position, item in enumerate(value, start=1):
            name = item.get(key) if isinstance(item, Mapping) else None
            with about(name if isinstance(name, str) else f"entry {position}"):
                identity = identify(item)
                if identity in seen:
                    raise AccelError(*twice)
                seen.add(identity)

    return check_all


def _named_list(check: Callable[[object], None]) -> Callable[[object], None]:
    def identify(item: Any) -> str:
        check(item)
        name = item["name"]
        if text(name, "name") != name or not _NAME.fullmatch(name):
            raise AccelError("this cannot be a name", "Use up to 64 letters, digits, '_', '.' and '-'.")
        return name_in_trait(name)

    return _list_by("name", identify, twice=("the name is used twice", "Give each entry a name of its own."))


def _cards(value: Any) -> None:
    _named_list(_card)(value)
    waves({card["name"]: words(card.get("after"), "after") for card in value})
    # Two entries for one card would flash it twice, and leave the other unchecked.
    addresses = [(card.get("bmc") or {}).get("address", "its-server") for card in value]
    places = [place("", card["name"], address, card.get("serial")) for card, address in zip(value, addresses)]
    for clash in clashes([each for each in places if each], [], {}):
        raise clash


def _cloud(value: object) -> None:
    if not isinstance(value, Mapping):
        text(value, "it")


def _metrics_directory(value: object) -> None:
    if not re.fullmatch(r"/[\w./+-]+", text(value, "it")):
        raise AccelError("this is not a plain, full path", "Use letters, digits and '/._+-'.")


def _source_problem(value: object) -> None:
    raise AccelError("the inventory plugin could not use what is declared for this server", str(value))


NAMING: dict[str, Callable[[object], ServerNames]] = {
    **{f"accel_{kind}": partial(consent.read, kind) for kind in consent.KINDS},
    **{name: partial(ServerNames.parse, variable=name) for name in ("accel_rearm", "accel_decommission")},
}
"""The variables that name servers."""

VARIABLES: dict[str, Callable[[Any], object]] = {
    "accel_bmc": _server_bmc,
    "accel_bmc_defaults": _bmc_defaults,
    "accel_card_bmc_defaults": _bmc_defaults,
    "accel_image": image_url,
    "accel_ready": _ready,
    "accel_nested": _cards,
    "accel_devices": _named_list(_device),
    "accel_flavors": _list_by("name", lambda value: tenancy.flavor(value).name),
    "accel_quotas": _list_by("resource_class", lambda value: tenancy.quota(value).resource_class),
    "accel_cloud": _cloud,
    "accel_scrub_cloud": _cloud,
    "accel_hypervisor": lambda value: text(value, "it"),
    "accel_nova_config_dir": lambda value: text(value, "it"),
    "accel_nova_service": lambda value: text(value, "it"),
    "accel_nova_version": lambda value: text(str(value), "it"),
    "accel_nova_controller_services": lambda value: words(value, "it"),
    "accel_cyborg_config_dir": lambda value: absolute_path(value, "it"),
    "accel_cyborg_service": lambda value: text(value, "it"),
    "accel_kolla_config_dir": lambda value: absolute_path(value, "it"),
    "accel_kolla_deploy_host": lambda value: text(value, "it"),
    "accel_kolla_name": lambda value: text(value, "it"),
    "accel_flat_classes": lambda value: placement_names(value, "it"),
    "accel_flat_traits": lambda value: placement_names(value, "it"),
    "accel_audit_dir": lambda value: text(value, "it"),
    "accel_decommission_devices": lambda value: words(value, "it"),
    "accel_metrics_dir": _metrics_directory,
    "accel_scrub_state": lambda value: one_of(value, "it", [state for state in STATES if state != "enrolled"]),
    "accel_scrub_devices": lambda value: words(value, "it"),
    "accel_hold_reason": lambda value: hold_reason(value, "it"),
    "accel_hold_by": lambda value: hold_reason(value, "it"),
    "accel_scrub_timeout": lambda value: whole_number(value, "it"),
    "accel_firmware_version": lambda value: words(value, "it"),
    "accel_boot_timeout": lambda value: whole_number(value, "it"),
    "accel_install_timeout": lambda value: whole_number(value, "it"),
    "accel_max_installs": lambda value: whole_number(value, "it"),
    "accel_serial": batches,
    "accel_ironic_cloud": _cloud,
    "accel_ironic_node": lambda value: text(value, "it"),
    "accel_ironic_children": lambda value: _boolean(value, "it"),
    "accel_metal3_cluster": lambda value: mapping(value, CLUSTER_OPTIONS),
    "accel_metal3_namespace": lambda value: text(value, "it"),
    "accel_metal3_host": lambda value: text(value, "it"),
    "accel_retry_after": lambda value: str(value).strip() == "0" or whole_number(value, "it"),
    "accel_source_problem": _source_problem,
    **NAMING,
}


def find_problems(variables: Mapping[str, Any], written: Mapping[str, Any] | None = None) -> list[str]:
    """`written` has all the server's variables as they were before rendering, where that differs."""
    problems = list(misspellings(written or variables, VARIABLES))
    given = {name: variables[name] for name in VARIABLES if name in variables and variables[name] not in (None, "")}
    for name, value in given.items():
        try:
            with about(None if name in NAMING else name):
                VARIABLES[name](value)
        except AccelError as error:
            problems.append(str(error))
    for name in ("accel_nested", "accel_image"):
        if given.get(name) and "accel_bmc" not in given:
            problems.append(f"{name} needs the server's own BMC. Add accel_bmc.")
    return problems
