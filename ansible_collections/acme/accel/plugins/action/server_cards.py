# SPDX-License-Identifier: GPL-3.0-or-later

from ..modules import server_cards
from ..plugin_utils.fast_path import BMC_LIBRARIES, FastPath


class ActionModule(FastPath):
    module = server_cards
    libraries = BMC_LIBRARIES
