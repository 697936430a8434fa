# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: host_program
short_description: Build the program that is both the libvirt hook and the scrub service
description:
  - For the collection's own roles. It may change in any release.
version_added: 0.1.0
author: acme.accel maintainers
"""

EXAMPLES = r"""
program: "{{ lookup('acme.accel.host_program') }}"
"""

RETURN = r"""
_raw:
  description: The path of a zipapp on the controller, which lasts until the run ends.
  type: list
  elements: path
"""

import tempfile
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.host_program import pack, sources


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Any = None, **options: Any) -> list[str]:
        program = Path(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)) / "accel-scrub"
        program.write_bytes(pack(sources()))
        return [str(program)]
