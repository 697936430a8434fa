# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import device_providers
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = device_providers
    libraries = CLOUD_LIBRARIES
