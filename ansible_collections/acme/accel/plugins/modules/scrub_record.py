#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: scrub_record
short_description: Keep off a host what must outlast its ledger
description:
  - Puts a digest of each device's firmware baseline on its provider, as an aggregate. A baseline in doubt is left out.
  - Notes on the controller which devices the host has enrolled.
version_added: 0.8.0
author: acme.accel maintainers
extends_documentation_fragment:
  - acme.accel.cloud
  - acme.accel.attributes.writes
options:
  devices:
    description: The host's devices, as M(acme.accel.scrub) returns them.
    type: list
    elements: dict
    required: true
  hypervisor:
    description: The compute node's exact name in Placement. Without it, no provider is written.
    type: str
  note:
    description: The file that lists the enrolled addresses. Without it, none is written.
    type: path
"""

EXAMPLES = r"""
- name: Keep the baselines in Placement
  acme.accel.scrub_record:
    cloud: production
    hypervisor: gpu01.example.org
    devices: "{{ enrolled.devices }}"
  delegate_to: localhost
"""

RETURN = r"""
"""

import json
from functools import partial
from pathlib import Path

from ..module_utils._agent.owners import OWNERS
from ..module_utils.ansible_module import CLOUD_OPTIONS, Options, Result, run
from ..module_utils.cloud import baselines
from ..module_utils.cloud.api import with_fresh_looks
from ..module_utils.cloud.connection import connect, resolve
from ..module_utils.files import write_durably

ARGUMENT_SPEC = {
    **CLOUD_OPTIONS,
    "hypervisor": {"type": "str"},
    "devices": {"type": "list", "elements": "dict", "required": True},
    "note": {"type": "path"},
}
NOTE_FORMAT = 1


def _note(path: Path, devices: list[Options], check_mode: bool) -> list[str]:
    noted = set(json.loads(path.read_text())["enrolled"] if path.exists() else [])
    new = sorted({device["address"] for device in devices if device["owner"]} - noted)
    if new and not check_mode:
        write_durably(path, json.dumps({"format": NOTE_FORMAT, "enrolled": sorted({*noted, *new})}))
    return new


def _keep_baselines(options: Options, devices: list[Options], check_mode: bool) -> list[str]:
    placement = connect(resolve(options["cloud"]))
    root = next((each["uuid"] for each in placement.search(name=options["hypervisor"])), None)
    served = {
        provider["uuid"]: device
        for provider in (placement.search(in_tree=root) if root else [])
        for device in devices
        if OWNERS[device["owner"]].is_provider(provider, device["provider"], device["address"])
    }
    lacking = baselines.lacking(placement, root or "", {uuid: device["baseline"] for uuid, device in served.items()})
    for uuid in [] if check_mode else lacking:
        with_fresh_looks(partial(baselines.keep, placement, uuid, served[uuid]["baseline"]))
    return [served[uuid]["address"] for uuid in lacking]


def execute(options: Options, check_mode: bool) -> Result:
    noted = _note(Path(options["note"]), options["devices"], check_mode) if options["note"] else []
    trusted = [device for device in options["devices"] if device["provider"] and device["firmware_trusted"]]
    kept = _keep_baselines(options, trusted, check_mode) if trusted and options["hypervisor"] else []
    after = {"noted as enrolled": noted, "baselines kept in Placement": kept}
    return {"changed": bool(noted or kept), "diff": {"before": {}, "after": after}}


def main() -> None:
    run(ARGUMENT_SPEC, execute)


if __name__ == "__main__":
    main()
