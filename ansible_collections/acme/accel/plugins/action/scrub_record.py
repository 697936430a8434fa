# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import scrub_record
from ..plugin_utils.fast_path import CLOUD_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = scrub_record
    libraries = CLOUD_LIBRARIES
