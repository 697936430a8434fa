"""What a conversation with a BMC would load at its first use, for the controller to load before it forks."""

import encodings.idna  # noqa: F401

import dateutil.parser  # noqa: F401

from ..module_utils._redfish import session  # noqa: F401
from ..module_utils._redfish.tls import context_for

context_for(verify=True)
