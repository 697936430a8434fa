# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import bmc_firmware
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = bmc_firmware
    libraries = BMC_LIBRARIES
