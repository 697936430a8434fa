# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import ironic_gate
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = ironic_gate
    libraries = CLOUD_LIBRARIES
