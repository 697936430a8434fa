# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import bmc_info
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = bmc_info
    libraries = BMC_LIBRARIES
