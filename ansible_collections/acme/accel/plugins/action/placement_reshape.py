# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import placement_reshape
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = placement_reshape
    libraries = CLOUD_LIBRARIES
