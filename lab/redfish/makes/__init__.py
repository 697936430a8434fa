"""The makes of server BMC that the simulator can play."""

from lab.redfish.makes.ami import DgxH100
from lab.redfish.makes.idrac import Idrac9, Idrac9WithoutProgress, Idrac10
from lab.redfish.makes.ilo import Ilo5, Ilo6, Ilo7
from lab.redfish.makes.openbmc import Gb300, Gh200
from lab.redfish.makes.personality import Personality
from lab.redfish.makes.supermicro import SupermicroArm, SupermicroX86
from lab.redfish.makes.xcc import Xcc, XccThatHangs

MAKES: dict[str, type[Personality]] = {
    "idrac9": Idrac9,
    "idrac9-6.00": Idrac9WithoutProgress,
    "idrac10": Idrac10,
    "ilo5": Ilo5,
    "ilo6": Ilo6,
    "ilo7": Ilo7,
    "xcc": Xcc,
    "xcc-sr675": XccThatHangs,
    "supermicro-x86": SupermicroX86,
    "supermicro-arm": SupermicroArm,
    "dgx-h100": DgxH100,
    "gh200": Gh200,
    "gb300": Gb300,
}
