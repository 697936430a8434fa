# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import bmc_server
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = bmc_server
    libraries = BMC_LIBRARIES
