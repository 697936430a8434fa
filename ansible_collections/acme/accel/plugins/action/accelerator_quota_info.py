# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import accelerator_quota_info
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = accelerator_quota_info
    libraries = CLOUD_LIBRARIES
