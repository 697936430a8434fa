# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import unified_limits
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = unified_limits
    libraries = CLOUD_LIBRARIES
