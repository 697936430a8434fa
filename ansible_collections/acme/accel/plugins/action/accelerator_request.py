# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import accelerator_request
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = accelerator_request
    libraries = CLOUD_LIBRARIES
