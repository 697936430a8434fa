# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import scrub_credential_info
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = scrub_credential_info
    libraries = CLOUD_LIBRARIES
