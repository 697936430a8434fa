# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import nested_device
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = nested_device
    libraries = BMC_LIBRARIES
