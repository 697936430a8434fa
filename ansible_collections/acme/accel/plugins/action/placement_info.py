# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import placement_info
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = placement_info
    libraries = CLOUD_LIBRARIES
