# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import scrub_credential_info
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module, libraries = scrub_credential_info, CLOUD_LIBRARIES
