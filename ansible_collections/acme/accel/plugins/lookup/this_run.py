# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: this_run
short_description: Name this run of Ansible, as the holder of a gate
description:
  - The name holds the controller's process. A later run on the same machine can tell that it has ended, and need not
    wait for its hold to run out.
  - The controller must run Linux.
version_added: 0.5.0
author: acme.accel maintainers
"""

EXAMPLES = r"""
holder: "{{ lookup('acme.accel.this_run') }}"
"""

RETURN = r"""
_raw:
  description: The name, which is the same in every task of a run.
  type: list
  elements: str
"""

import os
from multiprocessing import parent_process
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils.gate.lease import process_as_holder


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[str]:
        # Each task has a worker of its own, which the run has started.
        return [process_as_holder(os.getppid() if parent_process() else os.getpid())]
